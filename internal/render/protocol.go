package render

import (
	"io"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/skeg-operator/skeg/internal/config"
)

// marker, in the environment, makes a process a render child. The child also writes it as a line
// of its own before its first message, since other packages' init functions may have printed.
const marker = "SKEG_RENDER_CHILD"

// order is a message to the child: a render, or the answer to its lookup.
type order struct {
	Render *renderOrder
	Answer *answer
}

type renderOrder struct {
	// Files are sent only if the chart is not the one that the child rendered last.
	Directory string
	Files     []*chart.File
	Helm      int
	Patches   []config.Patch
	Inputs    Inputs
	CanLookUp bool
	// Memory is what the child may use, so that it can collect garbage before it is killed.
	Memory int64
}

type answer struct {
	Body    []byte
	Failure string
}

// report is a message from the child: the path of a lookup, or the end of the render.
type report struct {
	Lookup  string
	Result  *Result
	Failure string
}

// Messages are CBOR. JSON would not do: templates print 1000000 and 1000000.0 differently, and a
// chart's values hold both. Strings keep their bytes, since a password need not be UTF-8.
// The options are constant and valid, so making the modes cannot fail.
var (
	encoding, _ = cbor.EncOptions{}.EncMode()
	decoding, _ = cbor.DecOptions{
		IntDec: cbor.IntDecConvertSignedOrFail, DefaultMapType: reflect.TypeFor[map[string]any](), UTF8: cbor.UTF8DecodeInvalid,
		MaxNestedLevels: 1000, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
	}.DecMode()
)

// pipe is one end of the connection between parent and child, who take turns to speak.
type pipe struct {
	in  io.Reader
	out io.Writer
}

func (p pipe) send(message any) error {
	return encoding.NewEncoder(p.out).Encode(message)
}

// receive makes a decoder for each message, since one that is kept holds on to a buffer the size of the chart.
func (p pipe) receive(message any) error {
	return decoding.NewDecoder(p.in).Decode(message)
}
