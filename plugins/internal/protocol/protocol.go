// Package protocol is what both ends of a strategy's connection agree on: the
// handshake, the limits, the JSON encoding of objects, and the code generated
// from strategy.proto.
package protocol

//go:generate ./generate

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

const (
	// Version is the version of strategy.proto, as negotiated in the handshake.
	Version = 1

	// MaxMessageBytes is the size limit of a gRPC message, in either direction.
	MaxMessageBytes = 64 << 20

	// MaxContentBytes is what a message's requests or answers may add up to. The
	// rest is for framing and error texts.
	MaxContentBytes = MaxMessageBytes - 1<<20

	// WindowBytes is the HTTP/2 flow-control window. A fixed one spares the pings
	// with which gRPC would estimate the bandwidth during calls.
	WindowBytes = 4 << 20

	// PluginName is the strategy's key in go-plugin's plugin set.
	PluginName = "strategy"

	// PanicPrefix begins the SDK's error for a panic, so that the test kit can tell
	// it from an error that a strategy means.
	PanicPrefix = "the strategy panicked: "
)

// Handshake tells a program that the operator, and not a person, started it.
var Handshake = plugin.HandshakeConfig{MagicCookieKey: "SKEG_PLUGIN", MagicCookieValue: "strategy"}

// Plugins returns go-plugin's table of protocol versions. The calling end passes nil.
func Plugins(server StrategyServer) map[int]plugin.PluginSet {
	return map[int]plugin.PluginSet{Version: {PluginName: grpcPlugin{server: server}}}
}

type grpcPlugin struct {
	plugin.NetRPCUnsupportedPlugin
	server StrategyServer
}

func (p grpcPlugin) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	RegisterStrategyServer(server, p.server)
	return nil
}

func (grpcPlugin) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return NewStrategyClient(conn), nil
}

// Encode returns an object's JSON, with sorted keys, or nothing for a nil object.
func Encode(object map[string]any) ([]byte, error) {
	if object == nil {
		return nil, nil
	}
	return jsonvalue.Encode(object)
}

// Decode is the reverse of [Encode]. Whole numbers become int64.
func Decode(data []byte) (map[string]any, error) {
	if len(data) == 0 {
		return nil, nil
	}
	if bytes.Equal(bytes.TrimSpace(data), []byte("null")) {
		return nil, errors.New("the JSON is not an object")
	}
	return jsonvalue.Decode(data)
}

// Text makes a string fit for a protobuf field, where invalid UTF-8 would fail
// the whole message.
func Text(s string) string {
	return strings.ToValidUTF8(s, "\uFFFD")
}
