package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// A record is in Helm's format: JSON, compressed, in base64, under one key of a Secret.
//
// Helm's own driver is not used. Its decoder has no limit, and a Secret of 1 MiB can unpack to
// 700 MiB. Its encoder makes a compressor of a megabyte for each record, and copies of the whole text.
const (
	recordKey  = "release"
	recordType = "helm.sh/release.v1"
	// These are far more than a real record holds: in bytes, and in JSON values.
	maxUnpacked = 32 << 20
	maxValues   = 600_000
)

// helmsLabels are those that Helm puts on a record.
var helmsLabels = []string{"name", "owner", "status", "version", "createdAt", "modifiedAt"}

// helmsJSON reads and writes as encoding/json does, less its extra scan of the text.
var helmsJSON = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

var compressors = sync.Pool{New: func() any {
	// The level is Helm's, so whatever release Helm can store fits. Only a bad level is an error.
	compressor, _ := gzip.NewWriterLevel(nil, gzip.BestCompression)
	return compressor
}}

// secretOf returns the Secret that Helm would create for a revision.
func secretOf(stored *helmrelease.Release) (*corev1.Secret, error) {
	var data bytes.Buffer
	encoder := base64.NewEncoder(base64.StdEncoding, &data)
	compressor, _ := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(encoder)
	if err := errors.Join(json.MarshalWrite(compressor, stored, helmsJSON), compressor.Close(), encoder.Close()); err != nil {
		return nil, err
	}
	labels := map[string]string{"createdAt": strconv.FormatInt(time.Now().Unix(), 10)}
	maps.Copy(labels, stored.Labels)
	maps.Copy(labels, map[string]string{"owner": "helm", "name": stored.Name, "status": stored.Info.Status.String(), "version": strconv.Itoa(stored.Version)})
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: recordName(stored.Name, stored.Version), Labels: labels},
		Type:       recordType,
		Data:       map[string][]byte{recordKey: data.Bytes()},
	}, nil
}

// decode also returns the length of the record's JSON.
func decode(data []byte) (_ *helmrelease.Release, size int64, _ error) {
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data)))
	if err != nil {
		return nil, 0, err
	}
	var decoded struct {
		helmrelease.Release
		// Config takes the place of Helm's field, in which a long number would be rounded.
		Config jsonvalue.Untyped `json:"config"`
	}
	limited := &io.LimitedReader{R: unpacked, N: maxUnpacked}
	if err := json.UnmarshalRead(jsonvalue.LimitValues(limited, maxValues), &decoded, helmsJSON); err != nil {
		return nil, 0, err
	}
	stored := decoded.Release
	stored.Config = jsonvalue.Map(decoded.Config.Value)
	if stored.Info == nil || stored.Chart == nil || stored.Chart.Metadata == nil || stored.Version < 1 {
		return nil, 0, errors.New("the record is incomplete")
	}
	return &stored, maxUnpacked - limited.N, nil
}
