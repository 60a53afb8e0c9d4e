//go:build !linux

package pull

import (
	"errors"
	"io"
	"os"
)

func holdInMemory(string, io.Reader) (*os.File, string, error) {
	return nil, "", errors.New("strategies from images run only on Linux; use SKEG_STRATEGY_DIR")
}
