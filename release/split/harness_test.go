package split

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fixture"
	"oodrel/loader"
	"oodrel/loader/classfile"
	"oodrel/release"
	"oodrel/release/gate"
)

// sample is an application below the package com.NAME, whose main class is Main.
type sample struct {
	name string
	// classes has one class a line, with those that its fields hold: "tax.Tax! money.Money". With ! it is a controller.
	// A class after "<" is its superclass, and one after "@" is named in an annotation.
	classes string
	// jars maps a path to its packages. The other classes lie in BOOT-INF/classes. A jar named lib-* has a licence.
	jars map[string]string
	own  []string
}

func (s sample) full(name string) string { return "com." + s.name + "." + name }

func (s sample) write(t *testing.T, dir string) {
	for line := range strings.Lines(strings.TrimSpace(s.classes)) {
		words := strings.Fields(line)
		name, isController := strings.CutSuffix(words[0], "!")
		var annotations, super, fields string
		if isController {
			annotations = "@web.RestController "
		}
		for i, used := range words[1:] {
			switch used[0] {
			case '<':
				super = " extends " + s.full(used[1:])
			case '@':
				annotations += "@web.Import(" + s.full(used[1:]) + ".class) "
			default:
				fields += fmt.Sprintf("%s f%d;", s.full(used), i)
			}
		}
		in, class := path.Split(strings.ReplaceAll(s.full(name), ".", "/"))
		source := fmt.Sprintf("package %s; %spublic class %s%s {%s}", classfile.JavaName(path.Clean(in)), annotations, class, super, fields)
		fixture.WriteFile(t, filepath.Join(dir, in, class+".java"), []byte(source))
	}
}

// compile runs javac once for all samples.
func compile(t *testing.T, samples ...sample) []fixture.Entry {
	dir := t.TempDir()
	for name, body := range map[string]string{"RestController": "", "Import": "Class<?> value();"} {
		fixture.WriteFile(t, filepath.Join(dir, "web", name+".java"), []byte("package web; public @interface "+name+" {"+body+"}"))
	}
	for _, s := range samples {
		s.write(t, dir)
	}
	return fixture.Entries(t, fixture.Compile(t, dir))
}

// layout has the classes of each jar by its path. Those of app.jar go below BOOT-INF/classes, and a path in BOOT-INF is nested.
type layout map[string][]fixture.Entry

func (s sample) layout(compiled []fixture.Entry) layout {
	jars := layout{}
	for jar := range s.jars {
		jars[jar] = nil
	}
	for _, class := range compiled {
		name, own := strings.CutPrefix(class.Name, "com/"+s.name+"/")
		jar := release.AppJar
		for other, packages := range s.jars {
			if slices.Contains(strings.Fields(packages), classfile.JavaName(classfile.PackageOf(name))) {
				jar = other
			}
		}
		if own {
			jars[jar] = append(jars[jar], class)
		}
	}
	return jars
}

func (s sample) input(t *testing.T, jars layout) gate.Input {
	dir := t.TempDir()
	var files []release.File
	add := func(name string, data []byte) {
		file := release.File{Path: name, SHA256: digest.Bytes(data), Identity: loader.NameIdentity(name)}
		files = append(files, file)
		fixture.WriteFile(t, filepath.Join(dir, file.SHA256), data)
	}
	app := []fixture.Entry{{Name: "META-INF/MANIFEST.MF", Data: []byte("Start-Class: " + s.full("Main") + "\n")}}
	for _, class := range jars[release.AppJar] {
		app = append(app, fixture.Entry{Name: "BOOT-INF/classes/" + class.Name, Data: class.Data})
	}
	for _, name := range slices.Sorted(maps.Keys(jars)) {
		entries := append(slices.Clone(jars[name]), fixture.Entry{Name: path.Base(name) + ".txt"})
		if strings.HasPrefix(path.Base(name), "lib-") {
			entries = append(entries, fixture.Entry{Name: "META-INF/LICENSE"})
		}
		if strings.HasPrefix(name, "BOOT-INF/") {
			app = append(app, fixture.Entry{Name: name, Data: fixture.Zip(t, entries...)})
		} else if name != release.AppJar {
			add(name, fixture.Zip(t, entries...))
		}
	}
	add(release.AppJar, fixture.Zip(t, app...))
	return gate.Input{
		Target:     gate.Tree{Files: files, Open: func(file release.File) (*os.File, error) { return os.Open(filepath.Join(dir, file.SHA256)) }},
		LoaderPath: []gate.PathEntry{{Path: "lib"}, {Path: "lib/domain"}, {Path: "lib/biz"}},
		JDK:        func() (gate.JDK, error) { return gate.JDK{}, errors.New("none") },
		Settings:   gate.Settings{OwnPackages: s.own},
	}
}

func propose(t *testing.T, in gate.Input) (Proposal, error) {
	survey, err := new(gate.Gate).Survey(in)
	require.NoError(t, err)
	return Propose(survey)
}

// follow moves each class to where the proposal says.
func follow(p Proposal, jars layout) layout {
	moved := layout{}
	for jar, classes := range jars {
		for _, class := range classes {
			name := classfile.JavaName(strings.TrimSuffix(class.Name, ".class"))
			i := slices.IndexFunc(p.Parts, func(part Part) bool {
				in := classfile.JavaName(classfile.PackageOf(class.Name))
				return part.Name == path.Base(jar) || (jar == release.AppJar && name != p.MainClass && slices.Contains(part.Packages, in))
			})
			to := jar
			switch {
			case i < 0:
			case p.Parts[i].Layer == release.Biz:
				to = "lib/biz/" + p.Parts[i].BizJar + "_jar.jar"
			case jar != release.AppJar:
				to = p.Parts[i].Layer.Dir() + "/" + path.Base(jar)
			case p.Parts[i].Layer == release.Domain:
				to = "lib/domain/domain.jar"
			}
			moved[to] = append(moved[to], class)
		}
	}
	return moved
}

// assertGateAgrees builds what is proposed. The gate must find the named references, and no others.
func (s sample) assertGateAgrees(t *testing.T, p Proposal, jars layout) {
	named, found := map[string]bool{}, map[string]bool{}
	for _, wrong := range p.Wrong {
		named[wrong.Target] = true
	}
	for _, finding := range new(gate.Gate).Check(s.input(t, follow(p, jars))) {
		if finding.Code != codes.WrongDirection {
			continue
		}
		_, target, _ := strings.Cut(finding.Message, " uses ")
		target, _, _ = strings.Cut(target, " ")
		found[target] = true
		isNamed := func(wrong WrongReference) bool { return wrong.Class == finding.Class && wrong.Target == target }
		assert.True(t, slices.ContainsFunc(p.Wrong, isNamed), finding.Message)
	}
	assert.Equal(t, named, found)
}
