package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
)

// attachments are what Skeg keeps in a record's Secret beside Helm's own key, which is the only one that Helm reads.
// They may quote Secrets, or be too large for an annotation. Each is gzipped, and nil if there is none.
type attachments struct {
	// wayBack holds a [WayBack], until the revision is final and has nothing left to prune.
	wayBack []byte
	// masked holds the values of Secrets that the revision's manifest or notes show.
	masked []byte
}

// The keys of the attachments.
const (
	wayBackKey = "skeg.dev.way-back"
	maskedKey  = "skeg.dev.masked"
)

func (r *Record) attachments() attachments {
	return attachments{wayBack: r.secret.Data[wayBackKey], masked: r.secret.Data[maskedKey]}
}

// retired returns the attachments of a revision that a later one has replaced for good.
func (a attachments) retired() attachments {
	return attachments{masked: a.masked}
}

// addTo leaves out the masked values if they do not fit. No release is to fail over them.
func (a attachments) addTo(data map[string][]byte) {
	if a.wayBack != nil {
		data[wayBackKey] = a.wayBack
	}
	if a.masked != nil && len(data[recordKey])+len(a.wayBack)+len(a.masked) <= corev1.MaxSecretSize {
		data[maskedKey] = a.masked
	}
}

func pack[T any](content T) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	err := errors.Join(json.MarshalWrite(compressor, content), compressor.Close())
	return packed.Bytes(), err
}

// unpack returns an error if the JSON is longer than limit.
func unpack[T any](packed []byte, limit int64) (content T, _ error) {
	text, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return content, err
	}
	err = json.UnmarshalRead(io.LimitReader(text, limit), &content)
	return content, err
}

// maxMasked bounds the masked values of one record, as JSON. Nothing vouches for them, but they can only hide more.
const maxMasked = 256 << 10

// packMasked keeps as many values as fit, the shortest first. Those are the passwords.
func packMasked(values []string) ([]byte, error) {
	var kept [][]byte
	size := 0
	for _, value := range slices.SortedStableFunc(slices.Values(values), func(a, b string) int { return len(a) - len(b) }) {
		size += base64.StdEncoding.EncodedLen(len(value)) + len(`["",]`)
		if size > maxMasked {
			break
		}
		kept = append(kept, []byte(value))
	}
	if len(kept) == 0 {
		return nil, nil
	}
	return pack(kept)
}

// Masked returns what [Deployment.Masked] was for any of the records.
func (r *Records) Masked() []string {
	var values []string
	for _, record := range r.Current() {
		// A record of an earlier version has none.
		kept, _ := unpack[[][]byte](record.attachments().masked, maxMasked)
		for _, value := range kept {
			values = append(values, string(value))
		}
	}
	return values
}
