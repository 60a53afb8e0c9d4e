package admincmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/skeg-operator/skeg/internal/cli/connect"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/customresource"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/status"
)

type holdOptions struct {
	connection   connect.Flags
	length, wait time.Duration
	reason       string
	end          bool
}

func holdCommand() *cobra.Command {
	var o holdOptions
	command := &cobra.Command{
		Use:   "hold KIND/NAME (--for DURATION [--reason TEXT] | --end)",
		Short: "Keep the edits to one object for a while",
		Long: `Have Skeg leave the edits to one object of a release alone for a while. Hold the object first, and then edit it.
This sets the annotations skeg.dev/hold-until and skeg.dev/hold-reason, and waits for the operator's answer.
The policy or the watch has to allow holds, with drift.maxHold. When a hold ends, the edits are undone.`,
		Example: `  skeg hold deploy/corner -n retail --for 4h --reason "incident 12"
  skeg hold deploy/corner -n retail --end`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              o.run,
	}
	o.connection.Add(command)
	o.connection.AddNamespace(command)
	flags := command.Flags()
	flags.DurationVar(&o.length, "for", 0, "how long the hold lasts, such as 4h")
	flags.StringVar(&o.reason, "reason", "", "why, for the status and the history")
	flags.BoolVar(&o.end, "end", false, "end the hold now")
	flags.DurationVar(&o.wait, "wait", 10*time.Second, "how long to wait for the operator's answer")
	command.MarkFlagsOneRequired("for", "end")
	command.MarkFlagsMutuallyExclusive("for", "end")
	return command
}

func (o *holdOptions) run(command *cobra.Command, args []string) error {
	targets, err := connect.ParseTargets(args)
	switch {
	case err != nil:
		return err
	case len(targets) != 1 || !connect.ByName(targets):
		return errors.New("name one object, as KIND/NAME")
	case !o.end && o.length <= 0:
		return errors.New("--for must be more than zero")
	}
	client, namespace, err := o.connection.Client()
	kinds, unknown := o.connection.Kinds()
	if err := cmp.Or(err, unknown); err != nil {
		return err
	}
	ref, err := kinds.Ref(targets[0], namespace)
	if err != nil {
		return err
	}
	held := heldObject{client: client.Managing("skeg-hold"), ref: ref}
	if err := held.find(command.Context()); err != nil {
		return err
	}
	if o.end {
		return held.end(command)
	}
	return o.begin(command, held)
}

func (o *holdOptions) begin(command *cobra.Command, held heldObject) error {
	ctx := command.Context()
	// Someone who may not read events can still hold an object.
	earlier, unreadable := held.answers(ctx)
	until := time.Now().Add(o.length).UTC().Format(time.RFC3339)
	annotations := kube.Entries{config.HoldUntilAnnotation: &until, config.HoldReasonAnnotation: nil}
	if o.reason != "" {
		annotations[config.HoldReasonAnnotation] = &o.reason
	}
	if err := held.annotate(ctx, annotations); err != nil {
		return err
	}
	var answers []corev1.Event
	isNew := func(e corev1.Event) bool {
		return !slices.ContainsFunc(earlier, func(old corev1.Event) bool { return old.UID == e.UID })
	}
	isFinal := func(e corev1.Event) bool { return isNew(e) && e.Reason != drift.AnswerCorrected }
	err := wait.PollUntilContextTimeout(ctx, answerPoll, o.wait, true, func(ctx context.Context) (_ bool, err error) {
		answers, err = held.answers(ctx)
		return slices.ContainsFunc(answers, isFinal), cmp.Or(unreadable, err)
	})
	if err != nil {
		show.Warnf(command, "%s has the annotation, but the operator's answer was not seen. Look for it in the resource's status.held before you edit.", held.ref)
		return nil
	}
	for _, answer := range slices.DeleteFunc(answers, func(e corev1.Event) bool { return !isNew(e) }) {
		if answer.Reason == drift.AnswerIgnored {
			// Left there, it would begin to count as soon as holds are allowed.
			return errors.Join(errors.New(show.Printable(answer.Message)), held.annotate(ctx, noHold()))
		}
		fmt.Fprintln(command.OutOrStdout(), show.Printable(held.ref.String()+": "+answer.Message))
	}
	return nil
}

const answerPoll = 200 * time.Millisecond

// heldObject is an object that is to be held, or is.
type heldObject struct {
	client *kube.Client
	ref    object.Ref
	// live is set by find.
	live *unstructured.Unstructured
}

func (h *heldObject) find(ctx context.Context) (err error) {
	h.live, err = customresource.Fetch(ctx, h.client, h.ref, labels.Everything())
	switch {
	case h.live == nil:
		return cmp.Or(err, fmt.Errorf("there is no %s", h.ref))
	case h.live.GetAnnotations()[object.ReleaseNameAnnotation] != "":
		return nil
	case status.Of(h.live).Operator != nil:
		return fmt.Errorf("a hold is for one object of a release; to stop all repairs of %s, give it the annotation %s", h.ref, config.PausedUntilAnnotation)
	}
	return fmt.Errorf("%s is no object of a Helm release, so Skeg undoes no edit to it", h.ref)
}

func (h *heldObject) annotate(ctx context.Context, annotations kube.Entries) error {
	_, err := h.client.PatchMetadata(ctx, h.ref, kube.Metadata{Annotations: annotations})
	return err
}

func noHold() kube.Entries {
	return kube.Entries{config.HoldUntilAnnotation: nil, config.HoldReasonAnnotation: nil}
}

func (h *heldObject) end(command *cobra.Command) error {
	if err := h.annotate(command.Context(), noHold()); err != nil {
		return err
	}
	_, err := fmt.Fprintf(command.OutOrStdout(), "%s is not held\n", h.ref)
	return err
}

// answers returns the events with which the operator has answered holds on the object, oldest first.
func (h *heldObject) answers(ctx context.Context) ([]corev1.Event, error) {
	var list corev1.EventList
	events := object.Ref{Resource: object.Events, Namespace: cmp.Or(h.ref.Namespace, metav1.NamespaceDefault)}
	text, err := h.client.ListByField(ctx, events, "involvedObject.uid="+string(h.live.GetUID()))
	if err == nil {
		err = jsonvalue.DecodeInto(text, &list)
	}
	return slices.DeleteFunc(list.Items, func(e corev1.Event) bool {
		isRefusal := e.Reason == drift.AnswerIgnored && strings.HasPrefix(e.Message, "The annotation "+config.HoldUntilAnnotation+" ")
		return e.Reason != drift.AnswerHeld && e.Reason != drift.AnswerCorrected && !isRefusal
	}), err
}
