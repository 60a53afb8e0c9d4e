// Package project finds what a command is about: an operator's watches, strategies and policy, and some of its resources.
package project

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
	"github.com/skeg-operator/skeg/internal/inspect"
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

// Project is the flags that locate an operator's watches, strategies and policy.
type Project struct {
	// Configure is nil unless the commands are a hybrid operator's.
	Configure         func(*rest.Config) (Program, error)
	Connection        connect.Flags
	watchesFile       string
	strategyDirs      []string
	PolicyFile        string
	PolicyConfigMap   string
	operatorNamespace string
	// helm, if it is given, takes the place of each watch's own.
	helm show.Choice

	crdFiles []string
	// running is the operator to go by, if any. Its policy applies and, if there is no watches file, its watches and recipes.
	running *operatorinfo.Info
	// Image is set in place of the watches file.
	Image *config.Input

	// These are set by load.
	program Program
	Watches []config.Watch
	Recipes recipe.Book
	Overlay *config.Overlay
	// Schemas has those of the specs that are known.
	Schemas map[schema.GroupVersionKind]*crdschema.Schema
}

// AddFlags adds those that every command has.
func (p *Project) AddFlags(command *cobra.Command) {
	flags := command.Flags()
	watchesFile := "watches.yaml"
	if p.Configure != nil {
		watchesFile = ""
	}
	flags.StringVar(&p.watchesFile, "watches-file", watchesFile, "path of the watches file; with none there, the running operator's watches are used")
	flags.StringArrayVar(&p.strategyDirs, "strategy-dir", nil, "directory to search for skeg-strategy-NAME before skeg's own; can be repeated")
	flags.StringVar(&p.PolicyFile, "policy-file", "", "path of a policy to lay over the watches, or of a ConfigMap that holds one")
	flags.StringVar(&p.PolicyConfigMap, "policy-configmap", "", "name of the ConfigMap in the cluster to take the policy from")
	flags.StringVar(&p.operatorNamespace, "operator-namespace", "", "namespace of the running operator, which holds its policy, its watches and its kept recipes")
	command.MarkFlagsMutuallyExclusive("policy-file", "policy-configmap")
	p.Connection.Add(command)
	cobra.CheckErr(command.MarkFlagFilename("watches-file", "yaml", "yml", "json"))
	cobra.CheckErr(command.MarkFlagFilename("policy-file", "yaml", "yml", "json"))
	cobra.CheckErr(command.MarkFlagDirname("strategy-dir"))
}

// AddCRDFlag adds --crd.
func (p *Project) AddCRDFlag(command *cobra.Command) {
	command.Flags().StringArrayVar(&p.crdFiles, "crd", nil, "file with the kind's CRD, for its schema and defaults, in place of config/crd/bases; can be repeated")
}

// AddHelmFlag adds --helm.
func (p *Project) AddHelmFlag(command *cobra.Command) {
	p.helm.AddFlag(command, "helm", "", "render with this version of Helm, whatever the watches file says", "3", "4")
}

// input returns the program's watches, unless the flag names others.
func (p *Project) input() config.Input {
	input := p.program.Watches
	if p.watchesFile != "" {
		input = config.Input{Path: p.watchesFile, Kinds: input.Kinds}
	}
	if p.Image != nil {
		input = *p.Image
	}
	if helm, err := config.ParseHelm(p.helm.Value); err == nil {
		input.Helm = &helm
	}
	return input
}

// Options returns those of the program, as the flags change them.
func (p *Project) Options() engine.Options {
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

// Load reads and checks the watches and the policy as the operator does, and prints their warnings.
func (p *Project) Load(command *cobra.Command) error {
	if p.Configure != nil {
		access, _, err := p.Connection.Config()
		if err == nil {
			p.program, err = p.Configure(access)
		}
		if err != nil {
			return err
		}
	}
	programs, err := p.StartStrategies()
	if err != nil {
		return err
	}
	defer programs.Close()
	problems, err := p.Read(command.Context(), programs)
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

// Read sets what it can read, and returns the problems of the watches file and then those of the policy.
func (p *Project) Read(ctx context.Context, programs Strategies) (yamlfile.Problems, error) {
	problems, err := p.readWatches(ctx)
	if err == nil {
		err = p.readSchemas()
	}
	if err != nil {
		return nil, err
	}
	check := p.strategyChecker(ctx, programs)
	if refused, ok := errors.AsType[yamlfile.Problems]((&config.File{Watches: p.Watches}).CheckStrategies(check)); ok {
		problems = append(problems, refused...).Sorted()
	}
	overlay, faults, err := p.readPolicy(ctx)
	p.Overlay = cmp.Or(overlay, &config.Overlay{})
	return slices.Concat(problems, faults, p.Overlay.CheckStrategies(p.Watches, check)), err
}

func (p *Project) readWatches(ctx context.Context) (problems yamlfile.Problems, err error) {
	if p.running == nil || p.Image != nil {
		p.Watches, p.Recipes, problems = recipe.Read(p.input())
		return problems, nil
	}
	client, _, err := p.Connection.Client()
	if err != nil {
		return nil, err
	}
	p.Watches, p.Recipes, err = p.running.Load(ctx, client)
	helm := p.input().Helm
	for i := 0; helm != nil && err == nil && i < len(p.Watches); i++ {
		watch := &p.Watches[i]
		watch.Helm = *helm
		p.Recipes[watch.GVK], err = p.Recipes[watch.GVK].Under(helmversion.Of(*helm))
	}
	return nil, err
}

// strategyChecker passes over a strategy that only an operator's image has. An object that needs it then says so.
func (p *Project) strategyChecker(ctx context.Context, programs Strategies) config.StrategyChecker {
	check := programs.checker(ctx)
	return func(name string, options strategy.Options) error {
		err := check(name, options)
		isInImage := p.Image != nil || p.running != nil && slices.Contains(p.running.Strategies, name)
		if errors.Is(err, host.ErrNotFound) && isInImage {
			return nil
		}
		return err
	}
}

func (p *Project) readPolicy(ctx context.Context) (*config.Overlay, yamlfile.Problems, error) {
	if p.PolicyFile != "" {
		overlay, problems := config.ReadOverlay(p.PolicyFile, p.Watches)
		return overlay, problems, nil
	}
	if p.PolicyConfigMap == "" {
		return nil, nil, nil
	}
	// -n says nothing about the operator's namespace.
	operators := p.Connection.In(p.operatorNamespace)
	access, namespace, err := operators.Config()
	if err != nil {
		return nil, nil, err
	}
	client, err := corev1client.NewForConfig(access)
	if err != nil {
		return nil, nil, err
	}
	source, err := client.ConfigMaps(namespace).Get(ctx, p.PolicyConfigMap, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && p.running != nil && p.running.PolicyConfigMap == p.PolicyConfigMap {
		return nil, nil, nil
	}
	if apierrors.IsNotFound(err) {
		// To the operator that is an empty policy. Here it is more likely a slip.
		cause := fmt.Sprintf("there is no ConfigMap %s in the namespace %s, so no policy applies; is --operator-namespace right?", p.PolicyConfigMap, namespace)
		return nil, yamlfile.Problems{{Position: yamlfile.Position{File: config.PolicyKey}, Severity: yamlfile.Advice, Cause: cause}}, nil
	}
	if err != nil {
		return nil, nil, fmt.Errorf("reading the policy: %w", err)
	}
	overlay, problems := config.OverlayIn(config.DataOf(source), p.Watches)
	return overlay, problems, nil
}

// Subject names what has been read.
func (p *Project) Subject() string {
	watches := p.watchesFile
	if p.running != nil {
		watches = "the operator in " + p.running.Namespace
	}
	if policy := cmp.Or(p.PolicyFile, p.PolicyConfigMap); policy != "" {
		return watches + " with " + policy
	}
	return watches
}

// Inspector returns one for the caller to close. It calls onEstimate when it has to do without a dry run.
func (p *Project) Inspector(ctx context.Context, onEstimate func()) (*inspect.Inspector, error) {
	access, _, err := p.Connection.Config()
	if err != nil {
		return nil, err
	}
	options := p.Options()
	// Whoever acts as the operator's account wants to see what its role lacks.
	if !p.Connection.ImpersonatesAccount() {
		options.OnForbiddenDryRun = onEstimate
	}
	return inspect.New(ctx, access, p.Watches, p.Recipes, p.Overlay, options)
}
