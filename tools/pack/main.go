// Pack writes Skeg's images and archives, with no container engine. The same files give the same
// bytes, whatever their owner, times and the umask.
//
//	pack operator -out FILE -tag REFERENCE -version VERSION [-add PATH]... ROOT...
//	pack bundle -out FILE -tag REFERENCE DIRECTORY
//	pack catalog -out FILE -tag REFERENCE -cache DIRECTORY DIRECTORY
//	pack archive -out FILE DIRECTORY
//	pack sbom -out FILE -version VERSION PROGRAM...
//	pack krew -out FILE -version VERSION -home URL ARCHIVE...
//	pack checksums -out FILE FILE...
//	pack certificates -out FILE
//
// Each ROOT is a root file system, in a directory named for its architecture. Each PATH is added
// to the operator's working directory. The Makefile has the calls.
package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	roots "golang.org/x/crypto/x509roots/fallback/bundle"
)

type options struct {
	out, tag, version, cache, home string
	add, args                      []string
}

var commands = map[string]func(io.Writer, options) error{
	"operator":     operator,
	"bundle":       bundle,
	"catalog":      catalog,
	"archive":      archive,
	"sbom":         sbom,
	"krew":         krew,
	"checksums":    checksums,
	"certificates": certificates,
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	usage := errors.New("usage: pack operator|bundle|catalog|archive|sbom|krew|checksums|certificates -out FILE [flags] [PATH]")
	if len(args) == 0 || commands[args[0]] == nil {
		return usage
	}
	var o options
	flags := flag.NewFlagSet("pack "+args[0], flag.ContinueOnError)
	flags.StringVar(&o.out, "out", "", "the file to write")
	flags.StringVar(&o.tag, "tag", "", "the image's reference")
	flags.StringVar(&o.version, "version", "", "the operator's version")
	flags.StringVar(&o.cache, "cache", "", "the cache that opm has made of the catalog")
	flags.StringVar(&o.home, "home", "", "the address of the project on GitHub")
	flags.Func("add", "a file or directory for the operator's working directory", func(path string) error {
		o.add = append(o.add, path)
		return nil
	})
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}
	o.args = flags.Args()
	if o.out == "" || len(o.args) == 0 && args[0] != "certificates" {
		return usage
	}

	// A failure leaves the previous file as it was.
	var content bytes.Buffer
	if err := commands[args[0]](&content, o); err != nil {
		return fmt.Errorf("writing %s: %w", o.out, err)
	}
	return os.WriteFile(o.out, content.Bytes(), 0o644)
}

func archive(w io.Writer, o options) error {
	compressed := gzip.NewWriter(w)
	if err := writeTar(compressed, tree{from: o.args[0], to: filepath.Base(o.args[0])}); err != nil {
		return err
	}
	return compressed.Close()
}

// checksums writes the format that `sha256sum --check` reads.
func checksums(w io.Writer, o options) error {
	for _, path := range o.args {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%x  %s\n", sha256.Sum256(content), filepath.Base(path))
	}
	return nil
}

// certificates writes Mozilla's roots, as Go's module has them, so that no image depends on the machine that builds it.
func certificates(w io.Writer, _ options) error {
	for root := range roots.Roots() {
		// PEM cannot say that a root is trusted only in part.
		if root.Constraint != nil {
			continue
		}
		if err := pem.Encode(w, &pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate}); err != nil {
			return err
		}
	}
	return nil
}
