package chaos

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/harness"
)

// This file has the events of the vaults, and what they come to.

// A vaultResource is wanted until its deletion has begun.
type vaultResource struct {
	name   string
	wanted bool
}

// A vaultRevision is a release record. Its content is a digest of its manifest.
type vaultRevision struct {
	name, uid, version, content string
	number                      int
	state                       revisionState
}

// A part is what a vault must not lose.
type part int

const (
	claimPart part = iota
	passwordPart
	// serverPart is the pod. Its template never changes, so nothing but an uninstall has cause to delete it.
	serverPart
)

func (p part) String() string { return [...]string{"claim", "password", "server"}[p] }

// A vaultPart has an empty identity once its deletion has begun. That is a password's text, and else a UID.
type vaultPart struct {
	name     string
	part     part
	identity string
	byUser   bool
	// size is a claim's.
	size int64
}

// A migration is the pod of a hook.
type migration struct {
	name, uid string
	succeeded bool
}

// A lock is the field of a vault's ConfigMap that its users edit. Its text is empty if the ConfigMap is gone.
type lock struct {
	name, text string
	held       bool
	// released is set if a user has ended a hold.
	released bool
}

const intact = "intact"

// recorded edits are in the operator's history or, if it has been killed, in its log.
type recorded struct{ edits []string }

// vaultPast is what the events of one vault come to.
type vaultPast struct {
	wanted bool
	parts  [3]vaultPart
	// lastServer is the UID of the last pod that was seen, under whichever resource.
	lastServer string
	lock       lock
	// good is the last revision to be accepted, which counts for as long as its data lasts. Latest is the last that was begun.
	good, latest vaultRevision
	// attempt counts those that were begun. The present migration was started by migratingIn, and the last to succeed by migratedIn.
	attempt, migratingIn, migratedIn int
	migration                        migration
}

func (r vaultResource) enter(p *past) {
	v := p.vaults[r.name]
	if r.wanted && !v.wanted {
		// The numbers of the revisions start again.
		v.good.number = 0
		v.latest = vaultRevision{}
		v.parts[serverPart] = vaultPart{}
	}
	v.wanted = r.wanted
	p.vaults[r.name] = v
}

func (r vaultRevision) enter(p *past) {
	v := p.vaults[r.name]
	if r.isNewAttempt(v) {
		v.attempt++
		v.latest = r
		p.reached[r.version] = append(slices.Clip(p.reached[r.version]), r.name)
	}
	if r.number == v.latest.number {
		v.latest.state = r.state
	}
	if r.state == accepted && r.number >= v.good.number && v.wanted {
		v.good = r
	}
	p.vaults[r.name] = v
}

// isNewAttempt is false of a record that only takes the place of an unfinished one, since a kill ends no attempt.
func (r vaultRevision) isNewAttempt(v vaultPast) bool {
	isRetry := r.uid != v.latest.uid && v.latest.state != unproven
	return r.state == unproven && (r.content != v.latest.content || isRetry)
}

func (o vaultPart) enter(p *past) {
	v := p.vaults[o.name]
	if o.part == claimPart && o.byUser && v.parts[claimPart].identity != "" {
		v.good = vaultRevision{}
	}
	// The pod of an earlier resource may still be on its way out.
	if o.part != serverPart || o.identity == "" || o.identity != v.lastServer {
		v.parts[o.part] = o
	}
	if o.part == serverPart && o.identity != "" {
		v.lastServer = o.identity
	}
	p.vaults[o.name] = v
}

func (m migration) enter(p *past) {
	v := p.vaults[m.name]
	if m.uid != v.migration.uid {
		v.migratingIn = v.attempt
	}
	if m.succeeded {
		v.migratedIn = v.migratingIn
	}
	v.migration = m
	p.vaults[m.name] = v
}

func (l lock) undoes(before lock) bool {
	return l.text == intact && before.text != intact && before.text != ""
}

func (l lock) enter(p *past) {
	v := p.vaults[l.name]
	if l.undoes(v.lock) {
		p.undone[v.lock.text] = true
	}
	v.lock = l
	p.vaults[l.name] = v
}

func (r recorded) enter(p *past) {
	for _, edit := range r.edits {
		p.recorded[edit] = true
	}
}

var anEdit = regexp.MustCompile(`edit-\d+-`)

// vaultEventOf is [witness.eventOf] for the vaults' namespace. The object is nil if it has been deleted.
func (w *witness) vaultEventOf(t *testing.T, kind, name string, written *unstructured.Unstructured) event {
	partOf := func(vaultName string, which part, identity any) event {
		o := vaultPart{name: vaultName, part: which}
		if isGoing(written) {
			o.byUser = w.ownDeletions[w.past.vaults[vaultName].parts[which].identity]
			return o
		}
		o.identity = fmt.Sprint(identity)
		o.size = sizeOf(written)
		return o
	}
	uid := harness.Field(written, "/metadata/uid")
	words := strings.Split(name, "-")
	switch record, isRecord := strings.CutPrefix(name, recordPrefix); {
	case isRecord:
		return vaultRevisionOf(t, record, written)
	case kind == "vaults":
		return vaultResource{name, !isGoing(written)}
	case kind == "persistentvolumeclaims":
		return partOf(words[1], claimPart, uid)
	case kind == "secrets":
		return partOf(name, passwordPart, harness.Field(written, "/data/password"))
	case kind == "pods" && words[1] == "0":
		return partOf(words[0], serverPart, uid)
	case kind == "pods" && written != nil:
		return migration{words[0], fmt.Sprint(uid), harness.Field(written, "/status/phase") == "Succeeded"}
	case kind == "configmaps" && written == nil:
		return lock{name: name}
	case kind == "configmaps" && slices.Contains(allVaults, name):
		return lock{name, fmt.Sprint(harness.Field(written, "/data/lock")), isHeld(written), written.GetAnnotations()[holdAnnotation] == endedHold}
	}
	return nil
}

var versionInManifest = regexp.MustCompile(`version: "([\d.]+)"`)

func vaultRevisionOf(t *testing.T, record string, secret *unstructured.Unstructured) event {
	plain := revisionOf(t, bank, record, secret)
	r := vaultRevision{name: path.Base(plain.release), number: plain.number, state: plain.state}
	if secret == nil {
		return r
	}
	manifest := manifestIn(t, secret)
	r.version = versionInManifest.FindStringSubmatch(manifest)[1]
	r.uid = string(secret.GetUID())
	r.content = fmt.Sprintf("%.8x", sha256.Sum256([]byte(manifest)))
	return r
}
