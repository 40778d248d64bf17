package classfile

import (
	"encoding/binary"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

const sampleSource = `@Deprecated(since = "1") @A.Marked(kinds = {Thread.State.NEW}, inner = @Deprecated, type = A.class) @SuppressWarnings("all")
public sealed class A extends Exception implements Runnable permits A.B {
	static long count = 1L << 40;
	final class B extends A {}
	@java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME)
	@interface Marked { Thread.State[] kinds(); Deprecated inner(); Class<?> type(); }
	A() { super(new Exception()); }
	public void run() {
		try { Thread.yield(); } catch (LinkageError e) { count++; }
		java.util.function.Function<String, Object> f = StringBuilder::new;
	}
	Number 𝒳(int i) throws java.io.IOException {
		switch (i) { case 1: case 2: case 3: i += 999; }
		switch (i) { case 1: case 999: return new int[1][1].length; }
		return new java.math.BigDecimal("𝒳");
	}
}`

func samples(t testing.TB) (classes map[string][]byte) {
	dir := t.TempDir()
	fixture.WriteFile(t, filepath.Join(dir, "A.java"), []byte(sampleSource))
	classes = map[string][]byte{}
	for _, entry := range fixture.Entries(t, fixture.Compile(t, dir)) {
		classes[entry.Name] = entry.Data
	}
	return classes
}

func TestParse(t *testing.T) {
	classes := samples(t)
	class, err := Parse(classes["A.class"])
	require.NoError(t, err)
	assert.Equal(t, 17, class.Java)
	assert.Equal(t, []string{"java/lang/Exception", "java/lang/Runnable"}, class.Supertypes())
	assert.Equal(t, []string{"A$B"}, class.Permitted)
	assert.Equal(t, Annotations{
		{Type: "java/lang/Deprecated", Values: map[string][]string{"since": {"1"}}, Texts: []string{"since"}},
		{Type: "A$Marked", Values: map[string][]string{"inner": {"java/lang/Deprecated"}, "kinds": {"NEW"}, "type": {"A"}}, Nested: class.Annotations[1].Nested},
	}, class.Annotations)
	assert.True(t, class.Annotations[1].Nested.Has("java/lang/Deprecated"))
	assert.Equal(t, []string{"𝒳"}, class.Strings)

	constructor, run, number := *class.Declared("<init>", "()V"), *class.Declared("run", "()V"), *class.Declared("𝒳", "(I)Ljava/lang/Number;")
	assert.Subset(t, class.Uses, []Use{
		{Kind: Construct, Class: "java/lang/Exception", Name: "<init>", Descriptor: "()V", In: constructor},
		{Kind: InvokeSpecial, Class: "java/lang/Exception", Name: "<init>", Descriptor: "(Ljava/lang/Throwable;)V", In: constructor},
		{Kind: InvokeStatic, Class: "java/lang/Thread", Name: "yield", Descriptor: "()V", Guarded: true, In: run},
		{Kind: Catch, Class: "java/lang/LinkageError", In: run},
		{Kind: PutStatic, Class: "A", Name: "count", Descriptor: "J", In: run},
		{Kind: Lambda, Class: "java/util/function/Function", Name: "apply", Implements: []string{"(Ljava/lang/Object;)Ljava/lang/Object;"}, In: run},
		{Kind: Construct, Class: "java/lang/StringBuilder", Name: "<init>", Descriptor: "(Ljava/lang/String;)V", In: run},
		{Kind: Signature, Class: "java/io/IOException", In: number},
		{Kind: Pass, Class: "java/math/BigDecimal", Name: "java/lang/Number", In: number},
	})

	nested, err := ParseShape(classes["A$B.class"])
	require.NoError(t, err)
	assert.Equal(t, "A", nested.NestHost)
	assert.Empty(t, nested.Uses)
}

func TestEveryTruncationIsAnError(t *testing.T) {
	data := samples(t)["A.class"]
	for size := range data {
		_, err := ParseShape(data[:size])
		require.Error(t, err, size)
	}
}

func TestALongNameThatIsSharedIsNotCopied(t *testing.T) {
	const fields = 5000
	data := []byte("\xca\xfe\xba\xbe\x00\x00\x00\x3d\x00\x04" + "\x01\x00\x01I" + "\x07\x00\x01" + "\x01\xea\x60" + strings.Repeat("퐀", 20_000))
	data = binary.BigEndian.AppendUint16(append(data, 0, 1, 0, 2, 0, 2, 0, 0), fields)
	data = slices.Concat(data, slices.Repeat([]byte{0, 1, 0, 3, 0, 1, 0, 0}, fields), []byte{0, 0, 0, 0})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	class, err := Parse(data)
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.Len(t, class.Fields, fields)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8<<20))
}

func TestNamesReadAsInSource(t *testing.T) {
	for want, member := range map[string]Member{
		"long[][] a.B.C.f":                      {Name: "f", Descriptor: "[[J"},
		"Entry a.B.C.m(int, String[], boolean)": {Name: "m", Descriptor: "(I[Ljava/lang/String;Z)Ljava/util/Map$Entry;"},
		"new a.B.C(double)":                     {Name: "<init>", Descriptor: "(D)V"},
		"the static initialiser of a.B.C":       {Name: "<clinit>", Descriptor: "()V"},
		"a lambda in a.B.C.run":                 {Name: "lambda$run$0", Descriptor: "()V"},
	} {
		assert.Equal(t, want, member.Java("a/B$C"))
	}
	for _, name := range []string{"a.B$1", "a.$Proxy", "a.B$", "a.B$$Lambda"} {
		assert.Equal(t, name, JavaName(strings.ReplaceAll(name, ".", "/")))
	}
}

func FuzzParse(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		class, err := Parse(data)
		if byMethod, byMethodErr := ParseByMethod(data); byMethodErr == nil {
			require.NoError(t, err)
			require.GreaterOrEqual(t, len(byMethod.Uses), len(class.Uses))
		}
		shape, shapeErr := ParseShape(data)
		texts, textsErr := Texts(data)
		if annotated, err := ParseAnnotated(data); err == nil {
			require.Equal(t, shape.Name, annotated.Name)
		}
		if err != nil {
			return
		}
		require.NoError(t, shapeErr)
		require.NoError(t, textsErr)
		require.Contains(t, texts, class.Name)
		require.LessOrEqual(t, len(class.Uses), maxUses)
		class.Uses, class.Texts, class.Strings = nil, nil, nil
		require.Equal(t, shape, class)
	})
}

func FuzzDescriptor(f *testing.F) {
	for _, seed := range []string{"(I[Ljava/lang/String;)V", "[[J", "Ljava/util/List<La/B$C;>;", "([", "(L", "L;"} {
		f.Add("m", seed)
	}
	f.Fuzz(func(t *testing.T, name, descriptor string) {
		for class := range ClassesIn(descriptor) {
			require.Contains(t, descriptor, class)
		}
		parameter, result := lastTypes(descriptor)
		require.Contains(t, descriptor, parameter)
		require.True(t, strings.HasSuffix(descriptor, result))
		member := Member{Name: name, Descriptor: descriptor}
		require.LessOrEqual(t, len(member.Java(name)), len(member.JavaInFull(name))+8*len(descriptor))
	})
}
