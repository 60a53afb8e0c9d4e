package main

import (
	"archive/tar"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// epoch is the time of every file and image.
var epoch = time.Unix(0, 0).UTC()

// tree is a file or directory on disk, and its place in an archive.
type tree struct {
	from, to string
}

// writeTar archives the trees in name order, owned by root and readable by everybody.
func writeTar(w io.Writer, trees ...tree) error {
	archive := tar.NewWriter(w)
	for _, t := range trees {
		err := filepath.Walk(t.from, func(file string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			relative, err := filepath.Rel(t.from, file)
			if err != nil {
				return err
			}
			if name := path.Join(t.to, filepath.ToSlash(relative)); name != "." {
				return writeEntry(archive, name, file, info)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeEntry(archive *tar.Writer, name, file string, info fs.FileInfo) error {
	header := &tar.Header{Name: name, ModTime: epoch, Mode: 0o755}
	var content []byte
	var err error
	switch mode := info.Mode(); {
	case mode.IsDir():
		header.Typeflag, header.Name = tar.TypeDir, name+"/"
		if mode&fs.ModeSticky != 0 {
			header.Mode = 0o1777
		}
	case mode&fs.ModeSymlink != 0:
		header.Typeflag, header.Mode = tar.TypeSymlink, 0o777
		header.Linkname, err = os.Readlink(file)
	case mode.IsRegular():
		content, err = os.ReadFile(file)
		header.Typeflag, header.Size = tar.TypeReg, int64(len(content))
		if mode&0o100 == 0 {
			header.Mode = 0o644
		}
	default:
		err = fmt.Errorf("%s is not a file, directory or symbolic link", file)
	}
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = archive.Write(content)
	return err
}
