package authorcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/cli/connect"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/crdschema"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/helmversion"
	"github.com/skeg-operator/skeg/internal/operatorinfo"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/yamlfile"
	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Program is what the operator whose commands these are would run with.
type Program struct {
	Watches config.Input
	Options engine.Options
}

// project is the flags that locate an operator's watches, strategies and policy.
type project struct {
	// configure is nil unless the commands are a hybrid operator's.
	configure         func(*rest.Config) (Program, error)
	connection        connect.Flags
	watchesFile       string
	strategyDirs      []string
	policyFile        string
	policyConfigMap   string
	operatorNamespace string
	// helm, if it is given, takes the place of each watch's own.
	helm show.Choice

	crdFiles []string
	// running is the operator to go by, if any. Its policy applies and, if there is no watches file, its watches and recipes.
	running *operatorinfo.Info
	// image is set in place of the watches file.
	image *config.Input

	// These are set by load.
	program Program
	watches []config.Watch
	recipes recipe.Book
	overlay *config.Overlay
	// schemas has those of the specs that are known.
	schemas map[schema.GroupVersionKind]*crdschema.Schema
}

func (p *project) addFlags(command *cobra.Command) {
	flags := command.Flags()
	watchesFile := "watches.yaml"
	if p.configure != nil {
		watchesFile = ""
	}
	flags.StringVar(&p.watchesFile, "watches-file", watchesFile, "path of the watches file; with none there, the running operator's watches are used")
	flags.StringArrayVar(&p.strategyDirs, "strategy-dir", nil, "directory to search for skeg-strategy-NAME before skeg's own; can be repeated")
	flags.StringVar(&p.policyFile, "policy-file", "", "path of a policy to lay over the watches, or of a ConfigMap that holds one")
	flags.StringVar(&p.policyConfigMap, "policy-configmap", "", "name of the ConfigMap in the cluster to take the policy from")
	flags.StringVar(&p.operatorNamespace, "operator-namespace", "", "namespace of the running operator, which holds its policy, its watches and its kept recipes")
	command.MarkFlagsMutuallyExclusive("policy-file", "policy-configmap")
	p.connection.Add(command)
	cobra.CheckErr(command.MarkFlagFilename("watches-file", "yaml", "yml", "json"))
	cobra.CheckErr(command.MarkFlagFilename("policy-file", "yaml", "yml", "json"))
	cobra.CheckErr(command.MarkFlagDirname("strategy-dir"))
}

func (p *project) addCRDFlag(command *cobra.Command) {
	command.Flags().StringArrayVar(&p.crdFiles, "crd", nil, "file with the kind's CRD, for its schema and defaults, in place of config/crd/bases; can be repeated")
}

func (p *project) addHelmFlag(command *cobra.Command) {
	p.helm.AddFlag(command, "helm", "", "render with this version of Helm, whatever the watches file says", "3", "4")
}

// input returns the program's watches, unless the flag names others.
func (p *project) input() config.Input {
	input := p.program.Watches
	if p.watchesFile != "" {
		input = config.Input{Path: p.watchesFile, Kinds: input.Kinds}
	}
	if p.image != nil {
		input = *p.image
	}
	if helm, err := config.ParseHelm(p.helm.Value); err == nil {
		input.Helm = &helm
	}
	return input
}

// options returns those of the program, as the flags change them.
func (p *project) options() engine.Options {
	options := p.program.Options
	options.StrategyDirs = slices.Concat(p.strategyDirs, options.StrategyDirs, host.DirsFromEnv())
	options.OperatorNamespace = p.operatorNamespace
	options.MaxMode = config.Correct
	if p.running != nil {
		// The operator has checked it.
		options.MaxMode, _ = config.ParseMode(p.running.MaxDriftMode)
	}
	return options
}

// load reads and checks the watches and the policy as the operator does, and prints their warnings.
func (p *project) load(command *cobra.Command) error {
	if p.configure != nil {
		access, _, err := p.connection.Config()
		if err == nil {
			p.program, err = p.configure(access)
		}
		if err != nil {
			return err
		}
	}
	programs, err := p.startStrategies()
	if err != nil {
		return err
	}
	defer programs.Close()
	problems, err := p.read(command.Context(), programs)
	if err == nil && problems.Worst() == yamlfile.Fatal {
		err = problems
	}
	if err != nil {
		return err
	}
	for _, warning := range problems {
		show.Warnf(command, "%s", warning)
	}
	return nil
}

// read sets what it can read, and returns the problems of the watches file and then those of the policy.
func (p *project) read(ctx context.Context, programs strategies) (yamlfile.Problems, error) {
	problems, err := p.readWatches(ctx)
	if err == nil {
		err = p.readSchemas()
	}
	if err != nil {
		return nil, err
	}
	check := p.strategyChecker(ctx, programs)
	if refused, ok := errors.AsType[yamlfile.Problems]((&config.File{Watches: p.watches}).CheckStrategies(check)); ok {
		problems = append(problems, refused...).Sorted()
	}
	overlay, faults, err := p.readPolicy(ctx)
	p.overlay = cmp.Or(overlay, &config.Overlay{})
	return slices.Concat(problems, faults, p.overlay.CheckStrategies(p.watches, check)), err
}

func (p *project) readWatches(ctx context.Context) (problems yamlfile.Problems, err error) {
	if p.running == nil || p.image != nil {
		p.watches, p.recipes, problems = recipe.Read(p.input())
		return problems, nil
	}
	client, _, err := p.connection.Client()
	if err != nil {
		return nil, err
	}
	p.watches, p.recipes, err = p.running.Load(ctx, client)
	helm := p.input().Helm
	for i := 0; helm != nil && err == nil && i < len(p.watches); i++ {
		watch := &p.watches[i]
		watch.Helm = *helm
		p.recipes[watch.GVK], err = p.recipes[watch.GVK].Under(helmversion.Of(*helm))
	}
	return nil, err
}

// strategyChecker passes over a strategy that only an operator's image has. An object that needs it then says so.
func (p *project) strategyChecker(ctx context.Context, programs strategies) config.StrategyChecker {
	check := programs.checker(ctx)
	return func(name string, options strategy.Options) error {
		err := check(name, options)
		isInImage := p.image != nil || p.running != nil && slices.Contains(p.running.Strategies, name)
		if errors.Is(err, host.ErrNotFound) && isInImage {
			return nil
		}
		return err
	}
}

func (p *project) readPolicy(ctx context.Context) (*config.Overlay, yamlfile.Problems, error) {
	if p.policyFile != "" {
		overlay, problems := config.ReadOverlay(p.policyFile, p.watches)
		return overlay, problems, nil
	}
	if p.policyConfigMap == "" {
		return nil, nil, nil
	}
	// -n says nothing about the operator's namespace.
	operators := p.connection.In(p.operatorNamespace)
	access, namespace, err := operators.Config()
	if err != nil {
		return nil, nil, err
	}
	client, err := corev1client.NewForConfig(access)
	if err != nil {
		return nil, nil, err
	}
	source, err := client.ConfigMaps(namespace).Get(ctx, p.policyConfigMap, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && p.running != nil && p.running.PolicyConfigMap == p.policyConfigMap {
		return nil, nil, nil
	}
	if apierrors.IsNotFound(err) {
		// To the operator that is an empty policy. Here it is more likely a slip.
		cause := fmt.Sprintf("there is no ConfigMap %s in the namespace %s, so no policy applies; is --operator-namespace right?", p.policyConfigMap, namespace)
		return nil, yamlfile.Problems{{Position: yamlfile.Position{File: config.PolicyKey}, Severity: yamlfile.Advice, Cause: cause}}, nil
	}
	if err != nil {
		return nil, nil, fmt.Errorf("reading the policy: %w", err)
	}
	overlay, problems := config.OverlayIn(config.DataOf(source), p.watches)
	return overlay, problems, nil
}

// subject names what has been read.
func (p *project) subject() string {
	watches := p.watchesFile
	if p.running != nil {
		watches = "the operator in " + p.running.Namespace
	}
	if policy := cmp.Or(p.policyFile, p.policyConfigMap); policy != "" {
		return watches + " with " + policy
	}
	return watches
}
