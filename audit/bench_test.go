package audit

import (
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
)

// fill commits now and then, as a tight loop would otherwise outrun the disk.
func fill(b *testing.B, l *Log, more func(i int) bool) {
	b.Helper()
	r := call("01JFX3M8Q2W7")
	for i := 0; more(i); i++ {
		if err := l.Append(r); err != nil {
			b.Fatal(err)
		}
		if i%10_000 == 0 {
			testkit.Must(b, l.Commit())
		}
	}
	testkit.Must(b, l.Close())
}

func BenchmarkAppend(b *testing.B) {
	b.ReportAllocs()
	fill(b, openOn(b, new(testDisk), b.TempDir(), Options{}), func(int) bool { return b.Loop() })
}

func BenchmarkRedact(b *testing.B) {
	for name, in := range map[string]string{
		"read":   `{"context":"edit","per_page":"20"}`,
		"write":  `{"input":{"title":"Hello","status":"draft","api_key":"x","tags":[1,2],"content":"` + strings.Repeat("word ", 200) + `"}}`,
		"16 MiB": `{"status":"draft","content":"` + strings.Repeat("word", 4<<20) + `"}`,
	} {
		b.Run(name, func(b *testing.B) {
			params := paramsOf(b, in)
			b.ReportAllocs()
			for b.Loop() {
				Redact(params, nil, 4096)
			}
		})
	}
}

func benchmarkReading(b *testing.B, read func(dir string)) {
	b.Helper()
	const records = 100_000
	dir := b.TempDir()
	fill(b, openOn(b, new(testDisk), dir, Options{}), func(i int) bool { return i < records })
	b.ReportAllocs()
	for b.Loop() {
		read(dir)
	}
	b.ReportMetric(float64(records*b.N)/b.Elapsed().Seconds(), "records/s")
}

func BenchmarkVerify(b *testing.B) {
	benchmarkReading(b, func(dir string) {
		_, err := Verify(dir, testKey)
		testkit.Must(b, err)
	})
}

func BenchmarkList(b *testing.B) {
	benchmarkReading(b, func(dir string) {
		for _, err := range List(b.Context(), dir, Filter{}) {
			if err != nil {
				b.Fatal(err)
			}
		}
	})
}
