package controller

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// policyPoll is how often the policy is read while it cannot be watched, or could not be read.
const policyPoll = 5 * time.Second

// policy is the admin's policy that is in force. If there is none to go by, overlay is nil and fault says why.
type policy struct {
	overlay *config.Overlay
	fault   error
}

// policyFollower keeps the kinds on the last good version of the policy's ConfigMap. It is safe for concurrent use.
type policyFollower struct {
	operator *operator
	ref      object.Ref
	changed  chan struct{}

	// mu is held through each reading.
	mu      sync.Mutex
	inForce policy
	// readAt is the count of interruptions from before the server's last answer.
	readAt uint64
	// content is the digest of the data that was judged last, and complaint the last fault that was logged.
	content, complaint string
}

// followPolicy returns once the kinds have their first terms, and goes on in the background.
func (o *operator) followPolicy(ctx context.Context) {
	if o.options.PolicyConfigMap == "" {
		return
	}
	f := &policyFollower{
		operator: o, changed: make(chan struct{}, 1),
		ref: object.Ref{Resource: object.ConfigMaps, Namespace: o.namespace(), Name: o.options.PolicyConfigMap},
	}
	o.policy = f
	o.cache.Subscribe(func() { signal(f.changed) }).Set(kube.Versions(f.ref))
	again := f.refresh(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-f.changed:
			case <-again:
			}
			again = f.refresh(ctx)
		}
	}()
}

// signal wakes whoever reads a channel of one place, and does not block.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// refresh reads the ConfigMap. It returns a timer if the watch cannot be relied on to bring the next reading.
func (f *policyFollower) refresh(ctx context.Context) <-chan time.Time {
	_, watched := f.operator.cache.Stamp(ctx, kube.Versions(f.ref))
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.read(ctx)
	if err != nil {
		f.content = ""
		f.refuse(err)
	}
	if err != nil || !watched {
		return time.After(policyPoll)
	}
	return nil
}

// confirm reads the ConfigMap if etcd may have been restored since the last reading: its watch
// may be the last to come back. It returns an error only if the server gives no answer.
func (f *policyFollower) confirm(ctx context.Context) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.readAt == f.operator.cluster.Operator.Interruptions() {
		return nil
	}
	if err := f.read(ctx); kube.Transient(err) {
		return err
	}
	// If the server refuses, the last good policy stays in force.
	return nil
}

// read reads the ConfigMap, and judges it. The caller holds f.mu.
func (f *policyFollower) read(ctx context.Context) error {
	client := f.operator.cluster.Operator
	interruptions := client.Interruptions()
	text, err := client.Read(ctx, f.ref)
	if !kube.Transient(err) {
		f.readAt = interruptions
	}
	var source corev1.ConfigMap
	if text != nil {
		err = jsonvalue.DecodeInto(text, &source)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", f.ref, err)
	}
	f.judge(ctx, &source)
	return nil
}

func (f *policyFollower) judge(ctx context.Context, source *corev1.ConfigMap) {
	o, data := f.operator, config.DataOf(source)
	// Text can always be encoded.
	content, _ := jsonvalue.Digest(data)
	if content == f.content {
		return
	}
	f.content = content
	subject := corev1.ObjectReference{APIVersion: "v1", Kind: f.ref.Kind, Namespace: f.ref.Namespace, Name: f.ref.Name, UID: source.UID}
	overlay, problems := config.OverlayIn(data, o.watches)
	if overlay != nil {
		problems = append(problems, overlay.CheckStrategies(o.watches, o.strategyChecker(ctx))...)
	}
	if problems.Worst() == config.Fatal {
		o.events.add(subject, corev1.EventTypeWarning, "PolicyUnusable", problems.Error())
		f.refuse(fmt.Errorf("%s cannot be used: %w", f.ref, problems))
		return
	}
	if len(problems) > 0 {
		o.log.Info("The policy has a problem", "warning", problems.Error())
		o.events.add(subject, corev1.EventTypeWarning, "PolicyWarning", problems.Error())
	}
	if source.UID != "" {
		o.events.add(subject, corev1.EventTypeNormal, "PolicyApplied", fmt.Sprintf("The policy is in force; entries: %d", len(overlay.Entries)))
	}
	f.complaint = ""
	policyUnusable.Set(0)
	f.enforce(policy{overlay: overlay})
}

// refuse leaves the last good policy in force, if there is one.
func (f *policyFollower) refuse(fault error) {
	policyUnusable.Set(1)
	if fault.Error() == f.complaint || errors.Is(fault, context.Canceled) {
		return
	}
	f.complaint = fault.Error()
	if f.inForce.overlay != nil {
		f.operator.log.Error(fault, "The last good policy stays in force")
		return
	}
	f.operator.log.Error(fault, "Nothing is installed, upgraded or repaired until the policy is mended")
	f.enforce(policy{fault: fault})
}

func (f *policyFollower) enforce(p policy) {
	f.inForce = p
	for _, k := range f.operator.kinds {
		k.pacer.setTerms(newTerms(k.own, p))
		k.enqueueAll(priorityInput)
	}
}

// confirmTerms returns [errOutdated] unless the terms that a pass has gone by are still in force.
func (k *kind) confirmTerms(ctx context.Context, t *terms) error {
	if k.operator.policy == nil {
		return nil
	}
	err := k.operator.policy.confirm(ctx)
	if err == nil && k.pacer.view().terms != t {
		return errOutdated
	}
	return err
}
