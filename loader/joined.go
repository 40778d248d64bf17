package loader

import (
	"cmp"
	"io"
	"sort"
)

// joined reads pieces of several files as one.
type joined struct {
	pieces []*io.SectionReader
	ends   []int64
	size   int64
}

func (j *joined) add(from io.ReaderAt, offset, size int64) {
	j.size += size
	j.pieces = append(j.pieces, io.NewSectionReader(from, offset, size))
	j.ends = append(j.ends, j.size)
}

func (j *joined) reader() *io.SectionReader { return io.NewSectionReader(j, 0, j.size) }

// ReadAt counts on reader to keep within the size.
func (j *joined) ReadAt(p []byte, at int64) (read int, err error) {
	for read < len(p) {
		i := sort.Search(len(j.ends), func(i int) bool { return j.ends[i] > at })
		want := int(min(int64(len(p)-read), j.ends[i]-at))
		n, err := j.pieces[i].ReadAt(p[read:][:want], at-j.ends[i]+j.pieces[i].Size())
		read, at = read+n, at+int64(n)
		if n < want {
			if err == io.EOF {
				err = nil
			}
			return read, cmp.Or(err, io.ErrUnexpectedEOF)
		}
	}
	return read, nil
}
