//go:build !linux

package cli

func relaxTimers() error { return nil }
