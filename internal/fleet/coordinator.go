package fleet

import (
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/recipestore"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
)

// Coordinator holds a kind's configuration and, if that has a rollout, hands out its slots. It is safe for concurrent use.
//
// It counts a slot as taken before that is stored in a status, and as free only afterwards. So it never
// has fewer releases in flight than a new leader would find.
type Coordinator struct {
	key       func() []byte
	members   Members
	setHalted func(bool)
	// setMark is told what is known of the latest recipe.
	setMark func(recipestore.Mark)

	mu    sync.Mutex
	view  View
	fleet rollout.Fleet
}

// View is how a kind's rollout stands.
type View struct {
	Config *policy.KindConfig
	// Proven is the last configuration under which the rollout was finished, or nil.
	Proven *policy.KindConfig
	// Counted is set once every resource has been entered.
	Counted bool
	Halted  bool
}

// View returns how the rollout stands now.
func (c *Coordinator) View() View {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.view
}

// SetConfig waits anew for every member's next reconcile: each may be a canary now, or have a new recipe to get.
func (c *Coordinator) SetConfig(next *policy.KindConfig) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, known := c.view.Config, c.fleet
	c.view.Config = next
	c.fleet = rollout.Fleet{}
	for _, resource := range c.members.Resources() {
		name := kube.NameOf(resource).String()
		member, wasMember := known.Member(name)
		if next.Rollout == nil {
			continue
		}
		if !wasMember || before.Common().Latest.ShippedID() != next.Common().Latest.ShippedID() {
			member = c.memberByStatus(resource)
		}
		// The informer may not have its slot yet.
		if member.State != rollout.InFlight {
			member.State = rollout.Unseen
			member.First = false
		}
		member.First = member.First || next.IsCanary(resource)
		c.fleet.Set(name, member)
	}
	c.proceed()
}

func (c *Coordinator) enter(resource *unstructured.Unstructured) {
	c.mu.Lock()
	defer c.mu.Unlock()
	name := kube.NameOf(resource).String()
	if _, known := c.fleet.Member(name); !known && c.view.Config.Rollout != nil {
		c.fleet.Set(name, c.memberByStatus(resource))
		c.proceed()
	}
}

// memberByStatus goes by the slot in a resource's status. The caller holds c.mu.
func (c *Coordinator) memberByStatus(resource *unstructured.Unstructured) rollout.Member {
	kind := c.view.Config
	return status.Of(resource).Slot().For(c.tokenFor(resource, kind)).Member(kind.IsCanary(resource))
}

// tokenFor returns what stands for the latest recipe in a resource's slot. It is keyed, so that nobody can
// write a slot of their own, or guess at the overrides. It is stored, so its form must not change.
func (c *Coordinator) tokenFor(resource metav1.Object, kind *policy.KindConfig) string {
	hash := func(of *policy.Config) string {
		// Text can always be encoded.
		keyed, _ := jsonvalue.Hash(c.key(), []any{"ticket", resource.GetNamespace(), resource.GetName(), of.Latest.ShippedID()})
		return keyed[:16]
	}
	return rollout.Token(hash(kind.Common()), hash(kind.For(resource)))
}

// RollbackToken returns what stands for the latest recipe in the status of a release that has been rolled back from it.
// A new value of skeg.dev/reconcile-now gives another, and so does asking for another version. It is keyed, so that nobody can hold a release back by writing its status.
func (c *Coordinator) RollbackToken(resource metav1.Object, effective policy.Effective) string {
	asked := resource.GetAnnotations()[config.ReconcileNowAnnotation]
	// Text can always be encoded.
	keyed, _ := jsonvalue.Hash(c.key(), []any{"rolled-back", resource.GetNamespace(), resource.GetName(), effective.Latest.ShippedID(), asked + effective.Request})
	return keyed[:16]
}

func (c *Coordinator) begin() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.view.Counted = true
	c.proceed()
	if c.view.Config.Rollout != nil {
		c.members.WakeAll()
	}
}

// Leave takes a resource out of the rollout.
func (c *Coordinator) Leave(name types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fleet.Remove(name.String())
	c.proceed()
}

// set notes what a reconcile has found under some configuration. It reports whether that halts the rollout.
func (c *Coordinator) set(under *policy.KindConfig, name types.NamespacedName, member rollout.Member) (halts bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if under != c.view.Config || under.Rollout == nil {
		return false
	}
	wasHalted := c.view.Halted
	c.fleet.Set(name.String(), member)
	c.proceed()
	return c.view.Halted && !wasHalted
}

func (c *Coordinator) noteBusy(name types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if member, known := c.fleet.Member(name.String()); known && member.State == rollout.Unseen {
		member.State = rollout.Busy
		c.fleet.Set(name.String(), member)
		c.proceed()
	}
}

// take gives a member a slot, if it has been invited to take one.
func (c *Coordinator) take(under *policy.KindConfig, name types.NamespacedName, member rollout.Member) (taken, noneWasHealthy bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return under == c.view.Config && c.fleet.Take(name.String(), member, under.Rollout), c.fleet.NoneWasHealthy()
}

// proceed wakes those whom a change to the fleet concerns. The caller holds c.mu.
func (c *Coordinator) proceed() {
	kind := c.view.Config
	settings := kind.Rollout
	if halted := settings != nil && c.fleet.Halted(settings); halted != c.view.Halted {
		c.view.Halted = halted
		c.setHalted(halted)
		c.members.WakeAll()
	}
	rolledOut := kind.Fault == nil && (settings == nil || c.view.Counted && c.fleet.Proven(settings))
	c.setMark(recipestore.Mark{Latest: true, Good: rolledOut, Failed: c.fleet.HasFailures()})
	// Until the resources are counted, the policy may not have been read either.
	if rolledOut && c.view.Counted {
		c.view.Proven = kind
	}
	if settings == nil || !c.view.Counted {
		return
	}
	for _, invited := range c.fleet.Invite(settings) {
		namespace, name, _ := strings.Cut(invited, string(types.Separator))
		c.members.Wake(types.NamespacedName{Namespace: namespace, Name: name})
	}
}
