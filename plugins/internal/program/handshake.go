package program

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/skeg-operator/skeg/plugins/internal/protocol"
)

var errNoHandshake = errors.New("it closed its standard output before the handshake")

// handshake is written a program's standard output. It keeps the first line, for
// go-plugin to read, and passes the rest on.
type handshake struct {
	rest  io.WriteCloser
	ready chan struct{} // Closed when line is complete.

	line     []byte
	complete bool
	tooLong  bool
	read     int
	refusal  error // Why the line was refused, if it was.
}

func (h *handshake) Write(data []byte) (int, error) {
	if h.complete {
		return h.rest.Write(data)
	}
	_, rest, found := bytes.Cut(data, []byte("\n"))
	h.line = append(h.line, data[:len(data)-len(rest)]...)
	h.tooLong = len(h.line) > maxLineBytes
	if !found && !h.tooLong {
		return len(data), nil
	}
	h.finish()
	if h.tooLong {
		// The rest of the line may begin in the middle of a secret.
		return 0, io.ErrShortWrite
	}
	_, err := h.rest.Write(rest)
	return len(data), err
}

func (h *handshake) Close() error {
	h.finish()
	return h.rest.Close()
}

func (h *handshake) finish() {
	if !h.complete {
		h.complete = true
		close(h.ready)
	}
}

// Read gives go-plugin the line, unless there is a problem with it.
func (h *handshake) Read(buffer []byte) (int, error) {
	if h.problem(func(string) string { return "" }) != nil || h.read == len(h.line) {
		return 0, io.EOF
	}
	n := copy(buffer, h.line[h.read:])
	h.read += n
	return n, nil
}

// problem waits for the line, and finds the mistakes that authors make in it.
func (h *handshake) problem(redact func(string) string) error {
	<-h.ready
	line := strings.TrimSpace(string(h.line))
	fields := strings.Split(line, "|")
	switch {
	case len(h.line) == 0:
		return errNoHandshake
	case h.tooLong:
		return fmt.Errorf("it printed a line of over %d bytes in place of the handshake", maxLineBytes)
	case len(fields) < 4 || fields[0] != "1":
		return fmt.Errorf("it printed %q in place of the handshake", shorten(redact(line)))
	case fields[1] != strconv.Itoa(protocol.Version):
		return fmt.Errorf("it speaks protocol version %s, and this operator speaks version %d", shorten(redact(fields[1])), protocol.Version)
	case len(fields) < 5 || fields[4] != "grpc":
		return errors.New("its handshake does not offer grpc")
	case len(fields) < 6 || len(fields[5]) <= 50:
		return errors.New("its handshake has no certificate, and mutual TLS is required")
	}
	return nil
}
