package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/skeg-operator/skeg/test/harness"
)

const places = 2

// stage follows the one object of each release, which has an `act` from its chart. The test makes it
// healthy by writing that act into `seen`, so it knows how many are in flight without asking the operator.
type stage struct {
	*harness.Namespace
	mu sync.Mutex
	// waiting has the objects that are not healthy, and reached all that have ever had each act.
	waiting map[string]string
	reached map[string][]string
	widest  int
}

func watchStage(t *testing.T, cluster *harness.Cluster) *stage {
	s := &stage{Namespace: cluster.Namespace(t), waiting: map[string]string{}, reached: map[string][]string{}}
	note := func(item any) {
		object := item.(*unstructured.Unstructured)
		name, act := object.GetName(), fmt.Sprint(harness.Field(object, "/data/act"))
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.waiting, name)
		if act != harness.Field(object, "/data/seen") && act != "first" {
			s.waiting[name] = act
		}
		if !slices.Contains(s.reached[act], name) {
			s.reached[act] = append(s.reached[act], name)
		}
		s.widest = max(s.widest, len(s.waiting))
	}
	informers := dynamicinformer.NewFilteredDynamicSharedInformerFactory(cluster.Client, 0, s.Name, nil)
	_, err := informers.ForResource(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}).Informer().AddEventHandler(cache.FilteringResourceEventHandler{
		FilterFunc: func(item any) bool {
			object, isObject := item.(*unstructured.Unstructured)
			return isObject && harness.Field(object, "/data/act") != nil
		},
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: note, UpdateFunc: func(_, after any) { note(after) }},
	})
	harness.Must(t, err)
	informers.Start(t.Context().Done())
	return s
}

// healOne lets one release that has an act through, if any waits.
func (s *stage) healOne(act string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, has := range s.waiting {
		if has == act {
			s.Patch("cm/"+name, "{data: {seen: "+act+"}}")
			return
		}
	}
}

func (s *stage) count(act string) (reached, widest int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.reached[act]), s.widest
}

func watchesFor(t *testing.T, act string) string {
	chart := harness.WriteFiles(t, t.TempDir(), map[string]string{
		"Chart.yaml":         "{apiVersion: v2, name: play, version: 1.0.0-" + act + "}",
		"templates/act.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }, data: {act: " + act + "}}",
	})
	return fmt.Sprintf(`- {group: %s, version: v1, kind: Play, chart: %q, upgrade: {healthTimeout: 1h, onUnhealthy: rollback}, rollout: {maxConcurrent: %d},
  health: [{healthy: "object.data.act == 'first' || object.data.act == object.data.seen", failed: "object.data.act == 'bad'"}]}`, harness.Group, chart, places)
}

func TestNoCrashWidensARollout(t *testing.T) {
	random, size := rand.New(rand.NewPCG(*seed, 0)), scale(8, 40)
	cluster := harness.StartCluster(t)
	cluster.DefineKind(t, harness.Kind{Name: "Play"})
	s := watchStage(t, cluster)
	options := harness.OperatorOptions{Watches: watchesFor(t, "first")}
	if *full {
		// A failover takes as long as the lease does.
		options.Args = []string{"--leader-elect", "--leader-election-id=rollout", "--leader-election-namespace=default"}
	}
	leader, standby := cluster.StartOperator(t, options), cluster.NewOperator(t, options)
	for i := range size {
		s.Create(fmt.Sprintf("{apiVersion: %s/v1, kind: Play, metadata: {name: play%d}}", harness.Group, i))
	}
	inState := func(reasons ...string) int {
		return len(slices.DeleteFunc(s.List("play", ""), func(play unstructured.Unstructured) bool {
			return !slices.Contains(reasons, fmt.Sprint(harness.Field(&play, "/status/conditions/[type=UpToDate]/reason")))
		}))
	}
	await := func(meanwhile func(), act string, atLeast int, reasons ...string) {
		harness.Eventually(t, func() error {
			meanwhile()
			if reached, _ := s.count(act); reached < atLeast || inState(reasons...) < size {
				return fmt.Errorf("%d releases have had the %s chart, and %d are %q", reached, act, inState(reasons...), reasons)
			}
			return nil
		})
	}
	crash := func(times int, meanwhile func()) {
		for range times {
			if *full {
				standby.Start(t)
			}
			leader.Kill()
			leader, standby = standby, leader
			if *full {
				leader.ExpectMetric(t, 1, "leader_election_master_status")
			} else {
				leader.Start(t)
			}
			meanwhile()
			harness.Sleep(t, time.Duration(random.Int64N(int64(300*time.Millisecond))))
			meanwhile()
		}
	}
	offer := func(act string) {
		leader.Watches = watchesFor(t, act)
		standby.Watches = leader.Watches
	}
	nothing, heal := func() {}, func() { s.healOne("good") }
	await(nothing, "first", size, "Current")

	offer("bad")
	crash(scale(5, 8), nothing)
	await(nothing, "bad", 1, "Halted", "RolledBack")
	crash(2, nothing)
	leader.AwaitIdle(t)
	if reached, _ := s.count("bad"); reached > places {
		t.Errorf("the bad chart reached %d releases", reached)
	}

	offer("good")
	crash(1, nothing)
	await(nothing, "good", places, "Upgrading", "Waiting")
	crash(scale(5, 15), heal)
	await(heal, "good", size, "Current")
	if _, widest := s.count("good"); widest != places {
		t.Errorf("%d releases were in flight at once, want %d", widest, places)
	}
}
