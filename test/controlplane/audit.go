package controlplane

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    users: ["` + adminName + `", "` + controllerManagerName + `", "system:apiserver", "system:anonymous"]
  - level: Metadata
`

// Request is one request to the API server. A watch is listed when it begins.
type Request struct {
	Time      time.Time
	Verb, URI string
	// Resource is plural and lower case. It is empty for discovery and other requests that name none.
	Resource, Subresource string
	Namespace, Name       string
	Code                  int
}

// IsDryRun reports whether the request only asked what a write would do.
func (r Request) IsDryRun() bool { return strings.Contains(r.URI, "dryRun=") }

// IsWrite reports whether the request tried to change something.
func (r Request) IsWrite() bool {
	return !r.IsDryRun() && slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
}

func (r Request) String() string { return fmt.Sprintf("%s %s (%d)", r.Verb, r.URI, r.Code) }

// Requests lists a user's requests so far, oldest first. The list only grows, so its length marks a moment.
func (c *ControlPlane) Requests(user *User) ([]Request, error) {
	c.audit.Lock()
	defer c.audit.Unlock()
	err := c.audit.catchUp()
	return slices.Clip(c.audit.requests[user.Name]), err
}

// auditLog reads the API server's audit log as it grows.
type auditLog struct {
	sync.Mutex
	path     string
	offset   int64
	requests map[string][]Request
}

type auditEvent struct {
	Stage, Verb, RequestURI  string
	RequestReceivedTimestamp time.Time
	User                     struct{ Username string }
	ObjectRef                struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus           struct{ Code int }
}

func (a *auditLog) catchUp() error {
	file, err := os.Open(a.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(a.offset, io.SeekStart); err != nil {
		return err
	}
	if a.requests == nil {
		a.requests = map[string][]Request{}
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil // A line that is still being written is read next time.
		} else if err != nil {
			return err
		}
		a.offset += int64(len(line))
		var e auditEvent
		if err := json.Unmarshal(line, &e); err != nil {
			return fmt.Errorf("reading %s: %w", a.path, err)
		}
		if (e.Verb == "watch") != (e.Stage == "ResponseStarted") {
			continue
		}
		a.requests[e.User.Username] = append(a.requests[e.User.Username], Request{
			Time: e.RequestReceivedTimestamp, Verb: e.Verb, URI: e.RequestURI, Code: e.ResponseStatus.Code,
			Resource: e.ObjectRef.Resource, Subresource: e.ObjectRef.Subresource,
			Namespace: e.ObjectRef.Namespace, Name: e.ObjectRef.Name,
		})
	}
}
