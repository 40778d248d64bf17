package toolchain

import (
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"
	"syscall"

	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/loader"
)

const (
	maxWrapperBytes = 64 << 10
	// distributionsID is the name under which a <mirror> of the host's settings offers Gradle's zip files.
	distributionsID = "gradle-distributions"
)

var (
	wrapperFiles = map[Kind]string{Maven: ".mvn/wrapper/maven-wrapper.properties", Gradle: "gradle/wrapper/gradle-wrapper.properties"}
	// Only a file of the maker's name is known to be that version and nothing else.
	usualArchive = lazy.Regexp(`^(?:apache-maven|gradle)-(\d[\w.+-]{0,40})-(?:bin|all)\.(?:zip|tar\.gz)$`)
	sha256Sum    = lazy.Regexp(`^([0-9a-f]{64})?$`)
)

// Wrapper is the distribution that a project's mvnw or gradlew would run. The script itself is not run: it could not reach the relay.
type Wrapper struct {
	Kind Kind
	// File is its properties file. Version is "" if the URL does not tell.
	File, Version, SHA256 string
	URL                   *url.URL
}

// ReadWrapper returns nil if the project in dir has none.
func ReadWrapper(root *os.Root, dir string, kind Kind) (*Wrapper, error) {
	name := wrapperFiles[kind]
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var wrapper *Wrapper
	if err == nil {
		defer file.Close()
		wrapper, err = readWrapper(file, dir, kind)
	}
	if err != nil {
		return nil, fault.New(codes.BadProject, "%s: %.300s", name, err.Error()).WithHint("correct the file, or remove it to build with the host's %s", kind)
	}
	return wrapper, nil
}

func readWrapper(file *os.File, dir string, kind Kind) (*Wrapper, error) {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxWrapperBytes {
		return nil, errors.New("it is not a regular file of up to 64 KiB")
	}
	data, err := io.ReadAll(io.LimitReader(file, maxWrapperBytes))
	if err != nil {
		return nil, err
	}
	return parseWrapper(string(data), dir, kind)
}

func parseWrapper(content, dir string, kind Kind) (*Wrapper, error) {
	keys, err := loader.ParseProperties([]byte(strings.TrimPrefix(content, "\ufeff")))
	if err != nil {
		return nil, err
	}
	w := &Wrapper{Kind: kind, File: wrapperFiles[kind], SHA256: strings.ToLower(strings.TrimSpace(keys["distributionSha256Sum"]))}
	named := strings.TrimSpace(keys["distributionUrl"])
	// A relative URL starts at the file.
	w.URL, err = (&url.URL{Scheme: "file", Path: path.Join(dir, w.File)}).Parse(named)
	switch {
	case named == "" || len(named) > maxPathBytes || err != nil:
		return nil, errors.New("distributionUrl is missing, or is not a URL")
	case !sha256Sum().MatchString(w.SHA256):
		return nil, errors.New("distributionSha256Sum is not 64 hexadecimal digits")
	}
	w.Version = firstGroup(usualArchive(), path.Base(w.URL.Path))
	return w, nil
}

// Name is for messages.
func (w *Wrapper) Name() string {
	if w.Version == "" {
		return string(w.Kind) + " from " + path.Base(w.URL.EscapedPath())
	}
	return string(w.Kind) + " " + w.Version
}

// Dir is where the distribution is kept, below a build's home.
func (w *Wrapper) Dir() string {
	return ".oodrel/distributions/" + digest.Bytes([]byte(w.URL.String() + " " + w.SHA256))[:24]
}

// Sources lists where a build can ask for the distribution: the mirrors that may have it, and then its own URL.
func (m *Mirrors) Sources(w *Wrapper, port int) (urls []string) {
	own := w.URL.String()
	for _, s := range m.sources {
		if rest, ok := strings.CutPrefix(own, strings.TrimRight(string(s.from.URL), "/")+"/"); ok && s.from.URL != "" {
			return []string{string(relayed(port, value(s.route))) + rest}
		}
	}
	const artifact = "org/apache/maven/apache-maven/"
	if _, rest, ok := strings.Cut(w.URL.EscapedPath(), "/"+artifact); ok {
		urls = append(urls, string(relayed(port, m.centralRoute()))+artifact+rest)
	}
	if route := m.routeFor(repository{ID: distributionsID, URL: value(own)}); route != "" && w.Kind == Gradle && w.URL.Scheme != "file" {
		urls = append(urls, string(relayed(port, route))+path.Base(w.URL.EscapedPath()))
	}
	return append(urls, own)
}
