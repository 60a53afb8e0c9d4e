package strategy

import (
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	"github.com/skeg-operator/skeg/plugins/internal/protocol"
)

// restAfter is how long after its last call a strategy hands free memory back to
// the system. Strategies share the operator's memory limit.
const restAfter = 2 * time.Second

// largeCall is the size of a call after which a strategy does that at once.
const largeCall = 512 << 10

// Serve answers the operator's calls with s, and ends the program when the operator
// goes away. Call it from main, and print nothing to standard output before it.
// What the program prints afterwards goes to the operator's log.
//
// A panic in one of s's methods fails only the object that caused it.
func Serve(s Strategy) {
	if os.Getenv(protocol.Handshake.MagicCookieKey) != protocol.Handshake.MagicCookieValue {
		fmt.Fprintf(os.Stderr, "This is a drift strategy, which the Skeg operator starts. To try it, run:\n  skeg strategy test %s\n", os.Args[0])
		os.Exit(1)
	}
	go func() {
		// The operator holds the other end of standard input for as long as it lives.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()

	// go-plugin reroutes both streams through gRPC, where a program's last words
	// before a crash are lost. It offers no hook earlier than the first call.
	stdout, stderr := os.Stdout, os.Stderr
	restoreOutput := sync.OnceFunc(func() { os.Stdout, os.Stderr = stdout, stderr })
	rest := time.AfterFunc(restAfter, func() {
		runtime.GC() // gRPC's pooled buffers survive one collection.
		debug.FreeOSMemory()
	})

	after := func(callBytes int) {
		if callBytes > largeCall {
			rest.Reset(0)
		} else {
			rest.Reset(restAfter)
		}
	}

	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig:  protocol.Handshake,
		VersionedPlugins: protocol.Plugins(&server{strategy: s, before: restoreOutput, after: after}),
		Logger:           hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: stderr, DisableTime: true}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options,
				// A goroutine that is kept has no stack to grow. Calls beside it still get their own.
				grpc.NumStreamWorkers(1),
				grpc.MaxRecvMsgSize(protocol.MaxMessageBytes),
				grpc.StaticStreamWindowSize(protocol.WindowBytes),
				grpc.StaticConnWindowSize(protocol.WindowBytes),
				grpc.KeepaliveParams(keepalive.ServerParameters{Time: math.MaxInt64}),
			)...)
		},
	})
}
