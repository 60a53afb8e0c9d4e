package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/cli/connect"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/customresource"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/operatorinfo"
	"github.com/skeg-operator/skeg/internal/status"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// This file is how a command finds its watches: in a file, in an image, or with the operators that are running.

// Site is one operator's project, with some of its resources.
type Site struct {
	*Project
	Resources []Sample
}

// Picker returns the resources of some watches that a command is about, even beside an error.
type Picker func(watches []config.Watch) ([]Sample, error)

// GoesByCluster reports whether there is no watches file, so that the command has to ask the operator.
func (p *Project) GoesByCluster(command *cobra.Command) bool {
	if p.Configure != nil || p.Image != nil || command.Flags().Changed("watches-file") {
		return false
	}
	_, err := os.Stat(p.watchesFile)
	return errors.Is(err, fs.ErrNotExist)
}

// withoutFile says why a command has looked in the cluster. Nil stays nil.
func (p *Project) withoutFile(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("there is no %s here, and %w", p.watchesFile, err)
}

func (p *Project) directory() (*operatorinfo.Directory, error) {
	client, _, err := p.Connection.Client()
	return &operatorinfo.Directory{Client: client, Namespace: p.operatorNamespace}, err
}

// under returns a copy of the flags that goes by a running operator.
func (p Project) under(running operatorinfo.Info) *Project {
	p.running = &running
	p.operatorNamespace = running.Namespace
	if p.PolicyFile == "" {
		p.PolicyConfigMap = cmp.Or(p.PolicyConfigMap, running.PolicyConfigMap)
	}
	return &p
}

// Sites loads the projects of the resources that a picker finds. It returns those that it could load, even beside an error.
// Kinds are those that the command's arguments name.
func (p *Project) Sites(command *cobra.Command, kinds []connect.Target, pick Picker) ([]Site, error) {
	if p.Image == nil && !p.GoesByCluster(command) {
		if err := p.Load(command); err != nil {
			return nil, err
		}
		resources, err := pick(p.Watches)
		return []Site{{p, resources}}, err
	}
	directory, err := p.directory()
	if err != nil {
		return nil, p.withoutFile(err)
	}
	candidates, err := p.candidates(command, directory, kinds)
	if err != nil {
		return nil, err
	}
	resources, notFound := pick(candidates)
	sites, err := p.byOperator(command, directory, resources)
	return sites, errors.Join(notFound, err)
}

// candidates returns watches by which to find resources before their operators are known.
func (p *Project) candidates(command *cobra.Command, directory *operatorinfo.Directory, named []connect.Target) ([]config.Watch, error) {
	served, err := p.Connection.Kinds()
	if err != nil {
		return nil, err
	}
	if p.Image != nil {
		return p.servedOfImage(command, served)
	}
	var watches []config.Watch
	add := func(kind schema.GroupVersionKind) {
		if !slices.ContainsFunc(watches, func(watch config.Watch) bool { return watch.GVK.GroupKind() == kind.GroupKind() }) {
			watches = append(watches, config.Watch{GVK: kind, Selector: labels.Everything()})
		}
	}
	for _, target := range named {
		kind, err := served.Find(target.Kind)
		if err != nil {
			return nil, p.withoutFile(err)
		}
		add(kind.GroupVersionKind)
	}
	if len(named) > 0 {
		return watches, nil
	}
	operators, err := directory.All(command.Context())
	for _, operator := range operators {
		for _, watch := range operator.Kinds() {
			// An operator that has been removed leaves its description behind.
			if _, err := served.Of(watch.GVK); !meta.IsNoMatchError(err) {
				add(watch.GVK)
			}
		}
	}
	return watches, p.withoutFile(err)
}

// servedOfImage returns the image's watches whose CRDs are there already. They select everything, so that a resource that the image would drop is noticed.
func (p *Project) servedOfImage(command *cobra.Command, served connect.Kinds) ([]config.Watch, error) {
	all, problems := config.Read(p.input())
	if problems.Worst() == yamlfile.Fatal {
		return nil, problems
	}
	var watches []config.Watch
	for _, watch := range all {
		if _, err := served.Of(watch.GVK); meta.IsNoMatchError(err) {
			show.Warnf(command, "%s of %s is not planned, because the cluster does not serve it yet", watch.GVK.Kind, watch.GVK.GroupVersion())
			continue
		}
		watches = append(watches, config.Watch{GVK: watch.GVK, Selector: labels.Everything()})
	}
	return watches, nil
}

// byOperator loads the project of each operator that some resources have.
func (p *Project) byOperator(command *cobra.Command, directory *operatorinfo.Directory, resources []Sample) ([]Site, error) {
	var sites []Site
	faults := map[string]error{}
	for _, found := range resources {
		own, err := p.projectOf(command.Context(), directory, found.Resource)
		if err != nil {
			faults[err.Error()] = err
			continue
		}
		at := slices.IndexFunc(sites, func(s Site) bool { return reflect.DeepEqual(s.running, own.running) })
		if at < 0 {
			at, sites = len(sites), append(sites, Site{Project: own})
		}
		sites[at].Resources = append(sites[at].Resources, found)
	}
	var loaded []Site
	for _, s := range sites {
		if err := s.bind(command); err != nil {
			faults[err.Error()] = err
		} else {
			loaded = append(loaded, s)
		}
	}
	return loaded, errors.Join(slices.Collect(maps.Values(faults))...)
}

// projectOf returns the flags under which to look at a resource.
func (p *Project) projectOf(ctx context.Context, directory *operatorinfo.Directory, resource *unstructured.Unstructured) (*Project, error) {
	running, err := directory.Of(ctx, resource)
	switch {
	case err != nil && p.Image == nil:
		return nil, p.withoutFile(err)
	case err != nil && status.Of(resource).Operator == nil:
		// Its operator may be helm-operator, or an older Skeg. The flags then say where any policy is.
		return p, nil
	case err != nil:
		return nil, err
	case running.HasCode:
		return nil, fmt.Errorf("the operator in %s has Go code that shapes its releases, so only its own program can tell; run that with diff or plan", running.Namespace)
	}
	return p.under(running), nil
}

// bind loads a site's project, and gives each resource its watch from that.
func (s *Site) bind(command *cobra.Command) error {
	if err := s.Load(command); err != nil {
		return err
	}
	s.warnOfImage(command)
	var bound []Sample
	for _, found := range s.Resources {
		kind := found.Resource.GroupVersionKind()
		at := slices.IndexFunc(s.Watches, func(watch config.Watch) bool { return watch.GVK.GroupKind() == kind.GroupKind() })
		if at < 0 {
			return fmt.Errorf("%s no longer watches %s", s.Subject(), kind.Kind)
		}
		watch := cmp.Or(watchOf(s.Watches, kind), &s.Watches[at])
		resource, err := s.inVersion(command.Context(), found.Resource, watch.GVK)
		if err != nil {
			return err
		}
		// One from a file has no UID. The command says that the operator would not manage it.
		if resource.GetUID() == "" || watch.Selector.Matches(labels.Set(resource.GetLabels())) {
			bound = append(bound, Sample{watch, resource})
		} else {
			show.Warnf(command, "skipping %s: the watch selects %s", show.Identify(resource), watch.Selector)
		}
	}
	s.Resources = bound
	return nil
}

// warnOfImage says what the plan for an image leaves out.
func (p *Project) warnOfImage(command *cobra.Command) {
	switch {
	case p.Image == nil:
	case p.running != nil:
		for _, watch := range p.running.Kinds() {
			if !slices.ContainsFunc(p.Watches, func(next config.Watch) bool { return next.GVK.GroupKind() == watch.GVK.GroupKind() }) {
				show.Warnf(command, "the image no longer watches %s, so nothing would manage those releases", watch.GVK.Kind)
			}
		}
	case p.PolicyFile+p.PolicyConfigMap == "":
		show.Warnf(command, "no running Skeg was found, so no policy applies; give any with --policy-configmap and --operator-namespace")
	}
}

// inVersion reads a resource again if the operator watches another version of its kind.
func (p *Project) inVersion(ctx context.Context, resource *unstructured.Unstructured, kind schema.GroupVersionKind) (*unstructured.Unstructured, error) {
	if resource.GroupVersionKind() == kind {
		return resource, nil
	}
	client, _, err := p.Connection.Client()
	served, unknown := p.Connection.Kinds()
	if err := cmp.Or(err, unknown); err != nil {
		return nil, err
	}
	ref := object.Ref{Namespace: resource.GetNamespace(), Name: resource.GetName()}
	if ref.Resource, err = served.Of(kind); err != nil {
		return nil, err
	}
	converted, err := customresource.Fetch(ctx, client, ref, labels.Everything())
	if converted == nil {
		return nil, cmp.Or(err, fmt.Errorf("the operator watches %s, so write %s in that version", kind.GroupVersion(), show.Identify(resource)))
	}
	return converted, nil
}

// OperatorFor returns the running operator that a policy file fits best.
func (p *Project) OperatorFor(ctx context.Context, policyFile string) (*Project, error) {
	directory, err := p.directory()
	if err != nil {
		return nil, p.withoutFile(err)
	}
	operators, err := directory.All(ctx)
	if err != nil {
		return nil, p.withoutFile(err)
	}
	misfits := func(info operatorinfo.Info) int {
		_, problems := config.ReadOverlay(policyFile, info.Kinds())
		return len(problems)
	}
	return p.under(slices.MinFunc(operators, func(a, b operatorinfo.Info) int { return misfits(a) - misfits(b) })), nil
}

// IsEmpty reports whether some sites have no resource.
func IsEmpty(sites []Site) bool {
	return !slices.ContainsFunc(sites, func(s Site) bool { return len(s.Resources) > 0 })
}
