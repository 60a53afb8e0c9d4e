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
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/spelling"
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
	connection        connection
	watchesFile       string
	strategyDirs      []string
	policyFile        string
	policyConfigMap   string
	operatorNamespace string
	// helm, if it is given, takes the place of each watch's own.
	helm choice

	// These are set by load.
	program Program
	watches []config.Watch
	recipes recipe.Book
	overlay *config.Overlay
}

func (p *project) addFlags(command *cobra.Command) {
	flags := command.Flags()
	watchesFile := "watches.yaml"
	if p.configure != nil {
		watchesFile = ""
	}
	flags.StringVar(&p.watchesFile, "watches-file", watchesFile, "path of the watches file")
	flags.StringArrayVar(&p.strategyDirs, "strategy-dir", nil, "directory to search for skeg-strategy-NAME before skeg's own; can be repeated")
	flags.StringVar(&p.policyFile, "policy-file", "", "path of a policy to lay over the watches, or of a ConfigMap that holds one")
	flags.StringVar(&p.policyConfigMap, "policy-configmap", "", "name of the ConfigMap in the cluster to take the policy from")
	flags.StringVar(&p.operatorNamespace, "operator-namespace", "", "namespace of the running operator, which holds its policy and its kept recipes")
	command.MarkFlagsMutuallyExclusive("policy-file", "policy-configmap")
	p.connection.addFlags(command)
	cobra.CheckErr(command.MarkFlagFilename("watches-file", "yaml", "yml", "json"))
	cobra.CheckErr(command.MarkFlagFilename("policy-file", "yaml", "yml", "json"))
	cobra.CheckErr(command.MarkFlagDirname("strategy-dir"))
}

func (p *project) addHelmFlag(command *cobra.Command) {
	p.helm.addFlag(command, "helm", "", "render with this version of Helm, whatever the watches file says", "3", "4")
}

// input returns the program's watches, unless the flag names others.
func (p *project) input() config.Input {
	input := p.program.Watches
	if p.watchesFile != "" {
		input = config.Input{Path: p.watchesFile, Kinds: input.Kinds}
	}
	if helm, err := config.ParseHelm(p.helm.value); err == nil {
		input.Helm = &helm
	}
	return input
}

// options returns those of the program, as the flags change them.
func (p *project) options() engine.Options {
	options := p.program.Options
	options.StrategyDirs = slices.Concat(p.strategyDirs, options.StrategyDirs, host.DirsFromEnv())
	options.OperatorNamespace = p.operatorNamespace
	return options
}

// load reads and checks the watches file and the policy as the operator does, and prints their
// warnings. The caller closes the strategies.
func (p *project) load(command *cobra.Command) (strategies, error) {
	if p.configure != nil {
		access, _, err := p.connection.config()
		if err == nil {
			p.program, err = p.configure(access)
		}
		if err != nil {
			return strategies{}, err
		}
	}
	programs, err := p.startStrategies()
	if err != nil {
		return strategies{}, err
	}
	problems, err := p.read(command.Context(), programs)
	if err == nil && problems.Worst() == yamlfile.Fatal {
		err = problems
	}
	if err != nil {
		programs.Close()
		return strategies{}, err
	}
	for _, warning := range problems {
		warnf(command, "%s", warning)
	}
	return programs, nil
}

// read sets what it can read, and returns the problems of the watches file and then those of the policy.
func (p *project) read(ctx context.Context, programs strategies) (yamlfile.Problems, error) {
	var problems yamlfile.Problems
	p.watches, p.recipes, problems = recipe.Read(p.input())
	if refused, ok := errors.AsType[yamlfile.Problems]((&config.File{Watches: p.watches}).CheckStrategies(programs.checker(ctx))); ok {
		problems = append(problems, refused...).Sorted()
	}
	overlay, faults, err := p.readPolicy(ctx)
	p.overlay = cmp.Or(overlay, &config.Overlay{})
	return slices.Concat(problems, faults, p.overlay.CheckStrategies(p.watches, programs.checker(ctx))), err
}

func (p *project) readPolicy(ctx context.Context) (*config.Overlay, yamlfile.Problems, error) {
	if p.policyFile != "" {
		overlay, problems := config.ReadOverlay(p.policyFile, p.watches)
		return overlay, problems, nil
	}
	if p.policyConfigMap == "" {
		return nil, nil, nil
	}
	access, namespace, err := p.connection.operatorConfig(p.operatorNamespace)
	if err != nil {
		return nil, nil, err
	}
	client, err := corev1client.NewForConfig(access)
	if err != nil {
		return nil, nil, err
	}
	source, err := client.ConfigMaps(namespace).Get(ctx, p.policyConfigMap, metav1.GetOptions{})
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
	if policy := cmp.Or(p.policyFile, p.policyConfigMap); policy != "" {
		return p.watchesFile + " with " + policy
	}
	return p.watchesFile
}

// governed is a custom resource with the settings and the recipe that the watch and the policy give it.
type governed struct {
	sample
	recipe *recipe.Recipe
	// entries are where the policy's entries that apply to it start.
	entries []string
}

func (p *project) govern(s sample) governed {
	selection := p.overlay.Select(s.watch, s.resource)
	g := governed{sample: sample{p.overlay.Apply(s.watch, selection), s.resource}}
	g.recipe = p.recipes[s.watch.GVK].With(recipe.SettingsOf(g.watch))
	for _, i := range selection {
		g.entries = append(g.entries, config.Origin{Position: p.overlay.Entries[i].Position}.String())
	}
	return g
}

// strategies asks strategy programs about themselves.
type strategies struct{ *host.Host }

func (p *project) startStrategies() (strategies, error) {
	programs, err := host.New(host.Options{Dirs: p.options().StrategyDirs})
	return strategies{programs}, err
}

// describe adds the nearest spelling to the error for an unknown strategy.
func (s strategies) describe(ctx context.Context, name string, options strategy.Options) (strategy.Description, error) {
	description, err := s.Describe(ctx, name, options)
	if errors.Is(err, host.ErrNotFound) {
		var names []string
		for _, executable := range s.List() {
			names = append(names, executable.Name)
		}
		if nearest := spelling.Nearest(name, names); nearest != "" && nearest != name {
			err = fmt.Errorf("%w; did you mean %q?", err, nearest)
		}
	}
	return description, err
}

func (s strategies) checker(ctx context.Context) config.StrategyChecker {
	return func(name string, options strategy.Options) error {
		if _, err := s.describe(ctx, name, options); err != nil {
			return err
		}
		return drift.NewStrategies(s.Host).Validate(ctx, name, options)
	}
}
