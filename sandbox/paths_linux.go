package sandbox

import (
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

var errMoved = errors.New("it was moved or replaced meanwhile")

// openWithoutLinks opens a directory by a real path, and fails if any part has become a link.
func openWithoutLinks(path string) (*os.File, error) { return walk(path, true, false) }

// walk opens a path part by part, since openat2 needs Linux 5.6, and follows no link.
func walk(path string, isDir, create bool) (*os.File, error) {
	const flags = unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC
	names := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	fd, err := unix.Open("/", flags, 0)
	for i := 0; i < len(names) && err == nil; i++ {
		parent, kind := fd, unix.O_DIRECTORY
		if i == len(names)-1 && !isDir {
			kind = 0
		}
		fd, err = unix.Openat(parent, names[i], flags|kind, 0)
		if create && errors.Is(err, unix.ENOENT) {
			if kind == 0 {
				err = unix.Mknodat(parent, names[i], unix.S_IFREG|0o444, 0)
			} else {
				err = unix.Mkdirat(parent, names[i], 0o755)
			}
			if err == nil {
				fd, err = unix.Openat(parent, names[i], flags|kind, 0)
			}
		}
		unix.Close(parent)
	}
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// pathOf names an open file to calls that take no descriptor.
func pathOf(file *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(file.Fd())) }

// openIn returns nil on failure, which reads as empty: processes come and go.
func openIn(dir *os.File, name string) *os.File {
	fd, err := unix.Openat(int(dir.Fd()), name, unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), name)
}

func readIn(dir *os.File, name string) []byte {
	file := openIn(dir, name)
	defer file.Close()
	data, _ := io.ReadAll(file)
	return data
}

func namesIn(dir *os.File, name string) []string {
	file := openIn(dir, name)
	defer file.Close()
	names, _ := file.Readdirnames(0)
	return names
}

func writeExisting(path, text string) error {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err == nil {
		_, err = unix.Write(fd, []byte(text))
		unix.Close(fd)
	}
	return err
}

type mount struct {
	root, point, kind string
	options           []string
}

func mounts() (all []mount) {
	table, _ := os.ReadFile("/proc/self/mountinfo")
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	for line := range strings.Lines(string(table)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		if dash := slices.Index(fields, "-"); dash > 4 && dash+3 < len(fields) {
			all = append(all, mount{unescape(fields[3]), unescape(fields[4]), fields[dash+1], strings.Split(fields[dash+3], ",")})
		}
	}
	return all
}
