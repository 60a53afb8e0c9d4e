package policy

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/telemetry"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// poll is how often the policy is read while it cannot be watched, or could not be read.
const poll = 5 * time.Second

// deletionGrace is how long a policy stays in force after its ConfigMap is deleted. Many people change one by deleting it and creating it again.
const deletionGrace = 20 * time.Second

// Follower keeps the last good version of the policy's ConfigMap in force. One goroutine owns it.
type Follower struct {
	engine  *engine.Engine
	watches []config.Watch
	ref     object.Ref
	enforce func(Policy)

	hasGood bool
	// existed is set if the ConfigMap was there when it was last read. MissingSince is when it was first missed after that.
	existed      bool
	missingSince time.Time
	// content is the digest of the data that was judged last, and complaint the last fault that was logged.
	content, complaint string
	// heeded is the digest of the data that was read last, once what follows from that is in force. Any goroutine may read it.
	heeded atomic.Value
}

// Follow calls enforce with each policy that comes into force. It returns after the first, and goes on until ctx ends.
func Follow(ctx context.Context, e *engine.Engine, watches []config.Watch, enforce func(Policy)) {
	f := &Follower{
		engine:  e,
		watches: watches,
		ref:     object.Ref{Resource: object.ConfigMaps, Namespace: e.Namespace(), Name: e.Options.PolicyConfigMap},
		enforce: enforce,
	}
	e.IsPolicyCurrent = f.isCurrent
	changed := make(chan struct{}, 1)
	e.Cache.Subscribe(func() { pool.Wake(changed) }).Set(kube.GuardedVersions(f.ref))
	again := f.refresh(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-changed:
			case <-again:
			}
			again = f.refresh(ctx)
		}
	}()
}

// refresh reads the ConfigMap. It returns a timer if the watch cannot be relied on to bring the next reading.
func (f *Follower) refresh(ctx context.Context) <-chan time.Time {
	_, watched := f.engine.Cache.ResourceVersions(ctx, kube.GuardedVersions(f.ref))
	source, err := f.read(ctx)
	if err != nil {
		f.content = ""
		f.refuse(err)
		return time.After(poll)
	}
	left := f.graceLeft(source, time.Now())
	if left <= 0 {
		f.judge(ctx, source)
	}
	f.heeded.Store(digestOf(source))
	if left > 0 {
		return time.After(min(left, poll))
	}
	if !watched {
		return time.After(poll)
	}
	return nil
}

// graceLeft notes whether the ConfigMap exists. If it has just been deleted, it returns for how long its policy still holds.
func (f *Follower) graceLeft(source *corev1.ConfigMap, now time.Time) time.Duration {
	if source.UID != "" {
		f.existed = true
		f.missingSince = time.Time{}
		return 0
	}
	if f.existed {
		f.existed = false
		f.missingSince = now
	}
	if f.missingSince.IsZero() {
		return 0
	}
	return f.missingSince.Add(deletionGrace).Sub(now)
}

// isCurrent asks the server whether the ConfigMap is still the one that was judged last. Any goroutine may call it.
func (f *Follower) isCurrent(ctx context.Context) bool {
	source, err := f.read(ctx)
	if err != nil {
		// The last good policy stays in force while the ConfigMap is out of bounds, but an outage may hide a new one.
		return !kube.Transient(err)
	}
	return f.heeded.Load() == digestOf(source)
}

func digestOf(source *corev1.ConfigMap) string {
	// Text can always be encoded.
	digest, _ := jsonvalue.Digest(config.DataOf(source))
	return digest
}

// read returns an empty ConfigMap if there is none.
func (f *Follower) read(ctx context.Context) (*corev1.ConfigMap, error) {
	var source corev1.ConfigMap
	text, err := f.engine.Cluster.Operator.Read(ctx, f.ref)
	if text != nil {
		err = jsonvalue.DecodeInto(text, &source)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.ref, err)
	}
	return &source, nil
}

func (f *Follower) judge(ctx context.Context, source *corev1.ConfigMap) {
	data := config.DataOf(source)
	content := digestOf(source)
	if content == f.content {
		return
	}
	f.content = content
	event := func(eventType, reason, message string) {
		subject := corev1.ObjectReference{APIVersion: "v1", Kind: f.ref.Kind, Namespace: f.ref.Namespace, Name: f.ref.Name, UID: source.UID}
		f.engine.Sinks.Events.Add(subject, eventType, reason, message)
	}
	overlay, problems := config.OverlayIn(data, f.watches)
	if overlay != nil {
		problems = append(problems, overlay.CheckStrategies(f.watches, f.engine.StrategyChecker(ctx))...)
	}
	if problems.Worst() == yamlfile.Fatal {
		event(corev1.EventTypeWarning, "PolicyUnusable", problems.Error())
		f.refuse(fmt.Errorf("%s cannot be used: %w", f.ref, problems))
		return
	}
	if len(problems) > 0 {
		f.engine.Log.Info("The policy has a problem", "warning", problems.Error())
		event(corev1.EventTypeWarning, "PolicyWarning", problems.Error())
	}
	if source.UID != "" {
		event(corev1.EventTypeNormal, "PolicyApplied", fmt.Sprintf("The policy is in force; entries: %d", len(overlay.Entries)))
	}
	f.complaint = ""
	f.hasGood = true
	telemetry.SetPolicyUnusable(false)
	f.enforce(Policy{Overlay: overlay})
}

// refuse leaves the last good policy in force, if there is one.
func (f *Follower) refuse(fault error) {
	telemetry.SetPolicyUnusable(true)
	if fault.Error() == f.complaint || errors.Is(fault, context.Canceled) {
		return
	}
	f.complaint = fault.Error()
	if f.hasGood {
		f.engine.Log.Error(fault, "The last good policy stays in force")
		return
	}
	f.engine.Log.Error(fault, "Nothing is installed, upgraded or repaired until the policy is mended")
	f.enforce(Policy{Fault: fault})
}
