package guardrail

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/loader/classfile"
	"oodrel/sandbox/files"
)

// stamps are the entries that say which build a jar is from, and so differ each time.
var stamps = []string{"META-INF/maven/**", "**/META-INF/build-info.properties", "**/git.properties", "BOOT-INF/*.idx"}

const manifestName = "META-INF/MANIFEST.MF"

var (
	// versioned begins the entries that take the place of others, in a multi-release jar.
	versioned = lazy.Regexp(`^META-INF/versions/\d+/`)
	// loading matches what a manifest says on which code runs.
	loading = lazy.Regexp(`(?im)^(Multi-Release|Class-Path|Loader-[\w-]+|[\w-]+-Class):.*`)
)

// CompareJars lists what a built jar changes from the released one, which is "" for a new artifact. Each change has the
// path that its source would have in the module's directory.
func CompareJars(released, built, module string) (changes []Change, err error) {
	before, closeBefore, err := openJar(released)
	if err != nil {
		return nil, err
	}
	defer closeBefore()
	after, closeAfter, err := openJar(built)
	if err != nil {
		return nil, err
	}
	defer closeAfter()
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		plain := versioned().ReplaceAllString(name, "")
		found, err := compareEntries(name, cmp.Or(before[name], before[plain]), cmp.Or(after[name], after[plain]))
		if err != nil {
			return nil, fault.New(codes.BadJar, "%.200s cannot be checked against the guardrails: %w", name, err).WithHint("build it again")
		}
		for _, change := range found {
			change.Path = sourceOf(module, name)
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func openJar(file string) (entries map[string]*zip.File, closeJar func(), err error) {
	entries = map[string]*zip.File{}
	if file == "" {
		return entries, func() {}, nil
	}
	jar, err := zip.OpenReader(file)
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range jar.File { // of two with one name, a JVM takes the last too
		if !strings.HasSuffix(entry.Name, "/") && !slices.ContainsFunc(stamps, func(stamp string) bool { return MatchPath(stamp, entry.Name) }) {
			entries[entry.Name] = entry
		}
	}
	return entries, func() { jar.Close() }, nil
}

func sourceOf(module, entry string) string {
	entry = strings.TrimLeft(path.Clean("/"+strings.TrimPrefix(versioned().ReplaceAllString(entry, ""), "BOOT-INF/classes/")), "/")
	class, isClass := strings.CutSuffix(entry, ".class")
	if !isClass {
		return path.Join(module, "src/main/resources", entry)
	}
	outer, _, _ := strings.Cut(path.Base(class), "$")
	return path.Join(module, "src/main/java", path.Dir(class), outer+".java")
}

func readEntry(entry *zip.File, limit int64) (content files.Content, err error) {
	if entry == nil {
		return content, nil
	}
	reader, err := entry.Open()
	if err != nil {
		return content, err
	}
	defer reader.Close()
	var kept bytes.Buffer
	var source io.Reader = reader
	content.Size = int64(entry.UncompressedSize64)
	if content.Size <= limit {
		source = io.TeeReader(reader, &kept)
	}
	content.SHA256, err = digest.Reader(source)
	content.Data = kept.Bytes()
	return content, err
}

func compareEntries(name string, before, after *zip.File) ([]Change, error) {
	isClass, limit := strings.HasSuffix(name, ".class"), int64(files.MaxLoaded)
	if isClass {
		limit = classfile.MaxBytes
	}
	old, err := readEntry(before, limit)
	if err != nil {
		return nil, err
	}
	next, err := readEntry(after, limit)
	switch {
	case err != nil || old.SHA256 == next.SHA256:
		return nil, err
	case isClass:
		return compareClasses(old, next)
	case strings.EqualFold(name, manifestName) && next.Whole():
		if loadingOf(old) == loadingOf(next) {
			return nil, nil
		}
		return []Change{{Kind: Modify}}, nil
	case HasUnits(name) && !next.Whole():
		return nil, errTooLarge
	}
	// A jar that differs by a comment or a line end does the same.
	return slices.DeleteFunc(Compare(sourceOf("", name), old, next), func(c Change) bool {
		return c.Kind == Touch || (c.Kind == Add && old.Exists() && next.Whole() && onlyGainsLines(next.Data, old.Data))
	}), nil
}

func loadingOf(manifest files.Content) string {
	unfolded := strings.ReplaceAll(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(manifest.Data)), "\n ", "")
	return strings.Join(slices.Sorted(slices.Values(loading().FindAllString(unfolded, -1))), "\n")
}

func compareClasses(old, next files.Content) (changes []Change, err error) {
	var sides [2]classfile.Meaning
	for i, content := range []files.Content{old, next} {
		if content.Exists() && err == nil {
			sides[i], err = classfile.ParseMeaning(content.Data)
		}
	}
	before, after := unitsOf(sides[0]), unitsOf(sides[1])
	// A new field's value is set by the constructors, which is still only an addition.
	gainsField := slices.ContainsFunc(sides[1].Members, func(m classfile.MemberMeaning) bool {
		_, was := before[m.Name+m.Descriptor]
		return !m.IsMethod() && (!was || strings.HasPrefix(m.Name, "$SwitchMap$")) // javac keeps all of a class's switches on an enum in one table
	})
	steps := map[string][]classfile.Fingerprint{}
	for _, member := range sides[1].Members {
		steps[member.Name+member.Descriptor] = member.Steps
	}
	for _, member := range sides[0].Members {
		if id := member.Name + member.Descriptor; gainsField && member.Steps != nil && isSubsequence(member.Steps, steps[id]) {
			after[id] = before[id]
		}
	}
	return compareUnits(before, after), err
}

func unitsOf(class classfile.Meaning) units {
	found := units{}
	if class.Name == "" {
		return found
	}
	subject := Subject{Package: strings.ReplaceAll(classfile.PackageOf(class.Name), "/", "."), Symbol: strings.NewReplacer("/", ".", "$", ".").Replace(class.Name)}
	subject.Part = strings.Contains(path.Base(class.Name), "$")
	found.put("", subject, fmt.Sprintf("%s %x", class.Name, class.Head))
	for _, member := range class.Members {
		if member.Name != "$values" || !member.Any(classfile.Synthetic) { // it lists an enum's constants
			found.put(member.Name+member.Descriptor, Subject{Package: subject.Package, Symbol: subject.Symbol + "#" + member.Name, Part: true}, string(member.Whole[:]))
		}
	}
	return found
}
