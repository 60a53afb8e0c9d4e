// Faulty is a strategy that misbehaves, for tests. It does what the NAME in its
// file's name, skeg-strategy-NAME, says, or else what a request's `do` option says.
// Left alone, it writes desired back whenever live differs.
package main

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/skeg-operator/skeg/plugins/internal/protocol"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

func main() {
	name := strings.TrimPrefix(filepath.Base(os.Args[0]), "skeg-strategy-")
	switch name {
	case "exit":
		fmt.Fprintln(os.Stderr, "cannot start with hunter2-secret")
		os.Exit(3)
	case "mute":
		hang()
	case "mute-listener":
		listen()
		hang()
	case "bad-handshake":
		fmt.Println("Welcome, hunter2-secret")
		hang()
	case "endless-line":
		flood(os.Stdout, "x")
	case "no-certificate":
		fmt.Printf("1|1|unix|%s|grpc\n", listen())
		hang()
	case "bad-certificate":
		fmt.Printf("1|1|unix|%s|grpc|%s\n", listen(), strings.Repeat("A", 80))
		hang()
	case "no-listener":
		fmt.Printf("1|1|unix|%s/socket|grpc|%s\n", os.Getenv(plugin.EnvUnixSocketDir), hostsCertificate())
		hang()
	case "net-rpc":
		fmt.Printf("1|1|unix|%s|netrpc|\n", listen())
		hang()
	case "other-socket":
		// The path is this program's own, and does not exist.
		fmt.Printf("1|1|unix|%s/nested/socket|grpc|%s\n", os.Getenv(plugin.EnvUnixSocketDir), strings.Repeat("A", 80))
		hang()
	case "other-version":
		serveRaw(map[int]plugin.PluginSet{2: protocol.Plugins(raw{})[protocol.Version]})
	case "raw":
		serveRaw(protocol.Plugins(raw{}))
	default:
		strategy.Serve(faulty{name})
	}
}

func hang() {
	signal.Ignore()
	time.Sleep(time.Hour)
}

func flood(file *os.File, text string) {
	for {
		fmt.Fprint(file, text)
	}
}

func listen() string {
	path := filepath.Join(os.Getenv(plugin.EnvUnixSocketDir), "socket")
	if _, err := net.Listen("unix", path); err != nil {
		panic(err)
	}
	return path
}

// hostsCertificate returns a valid certificate, in the form that a handshake has.
func hostsCertificate() string {
	block, _ := pem.Decode([]byte(os.Getenv("PLUGIN_CLIENT_CERT")))
	return base64.RawStdEncoding.EncodeToString(block.Bytes)
}

type faulty struct{ name string }

var calls atomic.Int64

func (f faulty) Describe(options strategy.Options) (strategy.Description, error) {
	var known struct {
		Do   string `json:"do"`
		Text string `json:"text"`
	}
	if err := options.Decode(&known); err != nil && f.name != "any-options" {
		return strategy.Description{}, err
	}
	if known.Do == "panic" {
		panic("in Describe")
	}
	description := strategy.Description{Summary: "Misbehaves " + known.Text}
	if known.Do == "describe" {
		description.Leaves, description.RecordAnnotation, description.WantsSchema = []string{"/spec/replicas"}, "example.com/record", true
	}
	return description, nil
}

// meeting is passed only by two calls at once.
var meeting = make(chan struct{})

func (f faulty) Check(request strategy.Request) (strategy.Answer, error) {
	do, ok := request.Options["do"].(string)
	if !ok {
		do = f.name
	}
	text, _ := request.Options["text"].(string)
	switch do {
	case "crash":
		go panic("crashed with hunter2-secret")
		hang()
	case "hang":
		hang()
	case "flood":
		flood(os.Stderr, "flood\n")
	case "flood-stdout":
		flood(os.Stdout, strings.Repeat("x", 1000))
	case "print":
		fmt.Fprint(os.Stderr, text)
	case "print-stdout":
		fmt.Print(text)
	case "meet":
		select {
		case meeting <- struct{}{}:
		case <-meeting:
		}
	case "panic":
		panic("over hunter2-secret")
	case "error":
		return strategy.Answer{}, errors.New(text + "\xff")
	case "no-verdict":
		return strategy.Answer{}, nil
	case "no-object":
		return strategy.Answer{Verdict: strategy.Drifted}, nil
	case "unencodable":
		return drifted(strategy.Object{"data": make(chan int)})
	case "huge":
		return drifted(strategy.Object{"data": strings.Repeat("x", protocol.MaxMessageBytes)})
	case "binary-record":
		return strategy.Answer{Verdict: strategy.InSync, Record: "\xff"}, nil
	case "process":
		return strategy.Answer{Verdict: strategy.InSync, Record: fmt.Sprint(os.Getpid()), Paths: os.Environ()}, nil
	case "echo":
		return strategy.Answer{Verdict: strategy.NeedsDryRun, Object: strategy.Object{"request": request}, Paths: []string{"/a"}, Record: "r"}, nil
	case "blind":
		return strategy.Answer{Verdict: strategy.InSync}, nil
	case "restless":
		return drifted(request.Desired)
	case "endless-dry-runs":
		return strategy.Answer{Verdict: strategy.NeedsDryRun, Object: request.Desired}, nil
	}
	if strategy.Equal(request.Desired, request.Live) {
		return strategy.Answer{Verdict: strategy.InSync}, nil
	}
	return repair(do, text, request.Desired)
}

// repair answers with the object, spoilt if do says so.
func repair(do, text string, object strategy.Object) (strategy.Answer, error) {
	metadata, _ := object["metadata"].(map[string]any)
	switch do {
	case "hang-on-drift":
		fmt.Println("about to hang")
		hang()
	case "other-name":
		metadata["name"] = "bystander"
	case "other-namespace":
		metadata["namespace"] = text
	case "other-kind":
		object["kind"] = "Secret"
	case "owner":
		metadata["ownerReferences"] = []any{map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "name": "bystander", "uid": "1"}}
	case "ignored":
		data, _ := object["data"].(map[string]any)
		data["ignored"] = "from the strategy"
	case "fickle":
		return strategy.Answer{Verdict: strategy.Drifted, Object: object, Paths: []string{fmt.Sprint("/call/", calls.Add(1))}}, nil
	}
	return drifted(object)
}

func drifted(object strategy.Object) (strategy.Answer, error) {
	return strategy.Answer{Verdict: strategy.Drifted, Object: object}, nil
}

func serveRaw(plugins map[int]plugin.PluginSet) {
	plugin.Serve(&plugin.ServeConfig{HandshakeConfig: protocol.Handshake, VersionedPlugins: plugins, GRPCServer: serveOnlyCheck})
}

// serveOnlyCheck has no other call, not even go-plugin's health check, which programs in other languages leave out.
func serveOnlyCheck(options []grpc.ServerOption) *grpc.Server {
	intercept := func(ctx context.Context, in any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		if info.FullMethod != protocol.Strategy_Check_FullMethodName {
			return nil, status.Error(codes.Unimplemented, info.FullMethod)
		}
		return handle(ctx, in)
	}
	return grpc.NewServer(append(options, grpc.UnaryInterceptor(intercept))...)
}

// raw makes the mistakes that the SDK rules out.
type raw struct {
	protocol.UnimplementedStrategyServer
}

func (raw) Check(_ context.Context, in *protocol.CheckRequest) (*protocol.CheckResponse, error) {
	options, _ := protocol.Decode(in.GetRequests()[0].GetOptions())
	answer := &protocol.Answer{Verdict: protocol.Verdict_VERDICT_DRIFTED}
	switch options["do"] {
	case "no-answers":
		return &protocol.CheckResponse{}, nil
	case "status":
		return nil, status.Error(codes.Internal, "lost hunter2-secret")
	case "flood":
		flood(os.Stdout, "flood through gRPC\n")
	case "not-json":
		answer.Object = []byte("{")
	case "not-an-object":
		answer.Object = []byte("[]")
	case "future-verdict":
		answer.Verdict = 9
	}
	return &protocol.CheckResponse{Answers: []*protocol.Answer{answer}}, nil
}
