package gate

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/loader"
	"oodrel/release"
	"oodrel/release/knowledge"
)

// buildStamp matches what every build writes anew, and nothing that an application acts on.
var buildStamp = lazy.Regexp(`(?i)^META-INF/(maven/.*/pom\.(xml|properties)|INDEX\.LIST|[^/]*\.(SF|RSA|DSA|EC)|(build-info|git)\.properties)$`)

// maxTextBytes bounds one file whose lines are compared.
const maxTextBytes = 16 << 20

// Lines asks for the lines that differ in the files other than classes.
type Lines struct {
	// Whole leaves nothing out, whatever its size and whoever wrote it.
	Whole bool
	// Patch decides what is shown of a file of the change, since it may hold secrets. A side that does not exist is nil.
	Patch func(change release.Change, name string, before, after *string) (patch, withheld string)
}

func (l *Lines) describe(change *release.Change, old, now *jar, most limits) {
	before, after := l.resourcesOf(old), l.resourcesOf(now)
	if err := cmp.Or(old.err, now.err); err != nil {
		change.Texts = []release.TextChange{{Kind: change.Kind, Name: change.Files()[0].Name(), Withheld: "cannot be read: " + err.Error()}}
		return
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(assetRank(a)-assetRank(b), cmp.Compare(a, b)) })
	room := most.text
	for _, name := range slices.Compact(names) {
		_, was := before[name]
		_, is := after[name]
		if was && is && old.sameMember(before[name], now, after[name], maxTextBytes) {
			continue
		}
		text := release.TextChange{Kind: kindOf(was, is), Name: clip(name)}
		if room > 0 {
			text.Patch, text.Withheld = l.compare(*change, name, old, now)
			room -= len(text.Patch)
		}
		if room <= 0 {
			change.TextsOmitted++
			continue
		}
		change.Texts = append(change.Texts, text)
	}
}

// assetRank keeps a bundle of scripts from taking the room of the settings and the migrations.
func assetRank(name string) int {
	if strings.HasPrefix(name, "static/") || strings.HasPrefix(name, "public/") || strings.HasPrefix(name, "META-INF/resources/") {
		return 1
	}
	return 0
}

// resourcesOf leaves out what every build changes, and the jars within a jar.
func (l *Lines) resourcesOf(j *jar) map[string]loader.Member {
	if j.path == "" {
		return nil
	}
	files := maps.Clone(j.resources())
	maps.DeleteFunc(files, func(name string, _ loader.Member) bool {
		return j.loose == "" && (buildStamp().MatchString(name) && !l.Whole || strings.HasPrefix(name, "BOOT-INF/"))
	})
	return files
}

func (l *Lines) compare(change release.Change, name string, old, now *jar) (patch, withheld string) {
	var sides [2]*string
	for i, j := range []*jar{old, now} {
		member, has := j.entries[name]
		if !has {
			continue
		}
		data, err := j.read(member, maxTextBytes)
		if errors.Is(err, loader.ErrLimit) {
			return "", "has more than 16 MiB"
		}
		if err != nil {
			return "", "cannot be read: " + err.Error()
		}
		text, err := knowledge.Decode(data)
		if err != nil {
			return "", "is binary, or in no known encoding"
		}
		sides[i] = &text
	}
	if sides[0] != nil && sides[1] != nil && *sides[0] == *sides[1] {
		return "", "differs only in its encoding or its line ends"
	}
	return l.Patch(change, name, sides[0], sides[1])
}
