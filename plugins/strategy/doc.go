// Package strategy is the SDK for drift strategies: programs that tell the Skeg
// operator whether an object has drifted from its chart, and what to write back.
//
// Implement [Strategy], pass it to [Serve] in main, and name the executable
// skeg-strategy-NAME. `skeg strategy init NAME` writes such a program, and package
// strategytest tests one with no cluster.
//
// The operator does all reading and writing. A strategy gets a [Request] and returns
// an [Answer]: the object is [InSync], it has [Drifted] and here is what to write, or
// the strategy [NeedsDryRun] before it can tell. Each request's objects are the
// strategy's own, to change and to return.
//
// A strategy is trusted code. It sees the Secrets that it is asked to check, and
// runs as the operator's user.
//
// This package links neither Helm nor any Kubernetes client. Its API, and the
// protocol in strategy.proto, are only ever added to: a program built with one
// release works with all later operators.
package strategy
