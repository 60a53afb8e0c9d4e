package main

import (
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// bill is a software bill of materials, in the form of CycloneDX 1.5.
type bill struct {
	Format      string `json:"bomFormat"`
	SpecVersion string `json:"specVersion"`
	Version     int    `json:"version"`
	Metadata    struct {
		Component component `json:"component"`
	} `json:"metadata"`
	Components []component `json:"components"`
}

type component struct {
	Type    string `json:"type"`
	Name    string `json:"name"`
	Version string `json:"version"`
	PURL    string `json:"purl"`
}

func goModule(kind, path, version string) component {
	return component{kind, path, version, "pkg:golang/" + path + "@" + strings.ReplaceAll(version, "+", "%2B")}
}

// sbom lists the modules that the linker has noted in some programs.
func sbom(w io.Writer, o options) error {
	b := bill{Format: "CycloneDX", SpecVersion: "1.5", Version: 1}
	linked := map[string]component{}
	for _, program := range o.args {
		info, err := buildinfo.ReadFile(program)
		if err != nil {
			return fmt.Errorf("%s: %w", program, err)
		}
		b.Metadata.Component = goModule("application", info.Main.Path, o.version)
		linked["stdlib"] = goModule("library", "stdlib", strings.TrimPrefix(info.GoVersion, "go"))
		for _, module := range info.Deps {
			linked[module.Path] = goModule("library", module.Path, module.Version)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(linked)) {
		b.Components = append(b.Components, linked[path])
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(b)
}
