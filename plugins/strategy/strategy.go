package strategy

import "time"

// Strategy decides whether an object has drifted, and what to write back.
//
// Both methods are pure functions of their arguments: the operator does all
// reading and writing. They are called concurrently.
type Strategy interface {
	// Describe validates the options that watches.yaml gives, and says how the
	// strategy works under them. An error stops the operator's start-up.
	Describe(options Options) (Description, error)

	// Check judges one object. An error means that the object could not be
	// checked; it is neither drift nor a clean result.
	Check(request Request) (Answer, error)
}

// Object is a Kubernetes object as decoded JSON. Its values are nil, bool,
// string, int64, float64, []any and map[string]any.
type Object = map[string]any

// Options is the `options` map of watches.yaml, with the value types of [Object].
type Options map[string]any

// Description says how a strategy works under given options.
type Description struct {
	// Summary is one line for `skeg strategy list`.
	Summary string

	// Leaves are paths that the strategy leaves to others, written like `ignore`
	// paths. The operator hides them from Check, and keeps their live values
	// through repairs and upgrades.
	Leaves []string

	// RecordAnnotation is the annotation in which the operator keeps
	// [Answer.Record]. Empty means that the strategy keeps no record. One that
	// does may also be asked about an object that is about to be created, with
	// Live as the server is expected to store it.
	RecordAnnotation string

	// WantsSchema asks for [Request.Schema].
	WantsSchema bool

	// WantsContext asks for [Request.Context]. Only then may an answer tolerate
	// paths, or hand over.
	WantsContext bool

	// HandsOverTo are the strategies that it expects to hand over to. The operator
	// checks them, and their options, along with this one's.
	HandsOverTo []Successor
}

// Request is one object to judge.
//
// Its objects show only what is enforced: apiVersion, kind, name, namespace, the
// labels and annotations that the chart sets, and the content. Status, all other
// metadata, and ignored and co-owned fields are hidden. The operator puts them
// back into whatever it writes.
type Request struct {
	// Options are the ones that Describe accepted.
	Options Options

	// Desired is the object as the deployed release rendered it.
	Desired Object

	// Live is the object in the cluster.
	Live Object

	// Candidate is Desired plus the fields of Live that no field manager owns,
	// which is what admission injected or the server allocated. Writing it undoes
	// every edit and removes every addition.
	Candidate Object

	// OwnershipUnknown is set if the live object has no managedFields. Candidate
	// then keeps all undeclared fields, since additions cannot be told apart.
	OwnershipUnknown bool

	// Schema describes the fields of Desired, if [Description.WantsSchema] is set
	// and the cluster publishes one.
	Schema *Schema

	// Record is the live value of [Description.RecordAnnotation]. Anyone who can
	// edit the object can change it.
	Record string

	// Key is a secret for keyed hashes. It outlives restarts of the operator, and
	// differs between strategies.
	Key []byte

	// DryRuns are the outcomes of the dry runs that this check asked for, oldest first.
	DryRuns []DryRun

	// Written is set if Live is the server's response to the repair that the
	// strategy just asked for. Only a strategy that keeps a record is asked this,
	// and only the Record of an InSync answer is used. After any other, a new check follows.
	Written bool

	// Context is nil unless [Description.WantsContext] is set.
	Context *Context
}

// DryRun is what the API server made of an update that it did not store.
type DryRun struct {
	// Result is the object as it would be stored, less what the server changes on
	// every write, such as a time stamp. It is nil if the update was rejected. It may be
	// the server's earlier answer to the same object.
	Result Object

	// Rejection is the server's reason for finding the object invalid.
	Rejection string
}

// Verdict is the outcome of a check.
type Verdict int

// The verdicts. The zero value is not valid.
const (
	// InSync means that nothing is to be repaired.
	InSync Verdict = iota + 1

	// Drifted means that [Answer.Object] should be written. The operator first
	// confirms that the write would change something, usually with a dry run.
	Drifted

	// NeedsDryRun asks the operator to dry-run [Answer.Object] and to call Check
	// again with the outcome, at most [MaxDryRuns] times.
	NeedsDryRun

	// HandOver has [Answer.Successor] judge the object, less what this strategy leaves
	// or tolerates. A chain that comes back to a strategy with the same options is refused.
	HandOver
)

// MaxDryRuns is the number of dry runs that one check may ask for.
const MaxDryRuns = 4

// Answer is a strategy's judgement of one object.
type Answer struct {
	// Verdict is the outcome.
	Verdict Verdict

	// Object is the whole object to write or dry-run, in the form of the request's
	// objects. The operator refuses one that names another object or sets a hidden field.
	Object Object

	// Paths are the drifted fields, for events and status, written like `ignore`
	// paths. If empty, the operator reports what the write changes.
	Paths []string

	// Record is kept in [Description.RecordAnnotation]: at once for InSync, and
	// along with the write for Drifted. Empty leaves the annotation as it is.
	Record string

	// Reason says why the strategy has decided so, for events and status.
	Reason string

	// RecheckAt, unless it is zero, is when to ask again though nothing has changed.
	RecheckAt time.Time

	// Tolerated are paths to treat as ignored ones for as long as the answers say so.
	// Their live values survive repairs, and upgrades that do not change their
	// rendered values. They are written like `ignore` paths.
	Tolerated []string

	// Successor is the strategy that judges the rest, after a HandOver.
	Successor Successor

	// Warning is something that is wrong, but does not spoil the verdict. It becomes a warning event.
	Warning string
}

// Schema is what a comparison needs to know about a field from the cluster's
// OpenAPI schema. A nil *Schema is an unknown field: a map of it is compared key
// by key, and a list as a whole.
type Schema struct {
	// Fields are the schemas of a map's known keys.
	Fields map[string]*Schema `json:"fields,omitempty"`

	// Elem is the schema of a list's items, or of a map's other keys.
	Elem *Schema `json:"elem,omitempty"`

	// Keys are the fields that identify an item of a list. A list with no keys is
	// one value, unless Set is true.
	Keys []string `json:"keys,omitempty"`

	// Set marks a list of scalars in which each item stands for itself.
	Set bool `json:"set,omitempty"`

	// Atomic marks a map that is one value, such as a selector.
	Atomic bool `json:"atomic,omitempty"`

	// Union marks a map whose fields exclude each other, such as a volume. Even an
	// empty field of it is a choice.
	Union bool `json:"union,omitempty"`

	// Quantity marks a resource quantity, for which 0.5 and "500m" are the same.
	Quantity bool `json:"quantity,omitempty"`

	// Default is the value of a list key that an item leaves out.
	Default any `json:"default,omitempty"`
}

// Field returns the schema of a map's key, or nil if it is unknown.
func (s *Schema) Field(name string) *Schema {
	if s == nil {
		return nil
	}
	if field, ok := s.Fields[name]; ok {
		return field
	}
	return s.Elem
}

// Item returns the schema of a list's items, or nil if it is unknown.
func (s *Schema) Item() *Schema {
	if s == nil {
		return nil
	}
	return s.Elem
}
