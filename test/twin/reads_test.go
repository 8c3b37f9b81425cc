package twin

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/gatewaytest"
)

func rowIDs(body []byte) (ids []int64) {
	for row := range rawjson.Elements(body) {
		ids = append(ids, rawjson.Int(rawjson.At(row, "id")))
	}
	return ids
}

var nextPage = regexp.MustCompile(`<[^>]*/wp-json([^>]*)>; rel="next"`)

func TestReadsLeakNothing(t *testing.T) {
	b := openBench(t, gatewaytest.Config{})
	drafting := b.holding(t, drafter...)
	admins := func(target string) gatewaytest.Reply {
		return gatewaytest.Reply(b.Direct(t, "administrator", "GET", "/wp-json"+b.fill(target), ""))
	}

	t.Run("paging reaches every visible row", func(t *testing.T) {
		for _, list := range []string{"/wp/v2/posts?status=any", "/wp/v2/media?_fields=id&parent_exclude={others_retracted_post}", "/wp/v2/comments?status=all", "/wp/v2/users?order=asc"} {
			want := rowIDs(b.Twin(t, "administrator", drafter, "GET", "/wp-json"+b.fill(list)+"&per_page=100", "").Body)
			if all := rowIDs(admins(list + "&per_page=100").Body); len(want) < 3 || len(all) <= len(want) {
				t.Fatalf("%s shows %d rows of %d, which tests nothing", list, len(want), len(all))
			}
			var got []int64
			for next := []string{"", list + "&per_page=4"}; next != nil; {
				reply := drafting.allowed(t, "GET "+next[1])
				got, next = append(got, rowIDs(reply.Body)...), nextPage.FindStringSubmatch(reply.Header.Get("Link"))
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: paged through %v, want %v", list, got, want)
			}
		}
	})

	t.Run("users cannot be searched by e-mail address", func(t *testing.T) {
		for _, search := range []string{"search=editor@example.org", "search=@example&search_columns=email"} {
			reply := drafting.allowed(t, "GET /wp/v2/users?"+search)
			if len(rowIDs(reply.Body)) > 0 || reply.Header.Get("X-WP-Total") != "0" {
				t.Errorf("%s: %v, total %s", search, reply, reply.Header.Get("X-WP-Total"))
			}
			if reply := b.holding(t, "list_users").allowed(t, "GET /wp/v2/users?"+search); !shows(reply, `"editor"`) {
				t.Errorf("%s with list_users: %v", search, reply)
			}
		}
	})

	t.Run("a rendering shows no post that the ceiling cannot read", func(t *testing.T) {
		for _, row := range []struct{ target, secret string }{
			{"/wp/v2/pages/{own_private_loop}", "body of others_private_post"},
			{"/wp/v2/pages/{own_protected_loop}?context=edit", "body of others_protected_post"},
			{"/wp/v2/pages/{own_latest_loop}?context=edit", "body of others_protected_post"},
		} {
			if reply := drafting.allowed(t, "GET "+row.target); shows(reply, row.secret) || !shows(admins(row.target), row.secret) {
				t.Errorf("%s: %v", row.target, reply)
			}
		}
		const touch = `{"path":"/wp/v2/pages/{own_latest_loop}","body":{"title":"Touched"}}`
		if reply := drafting.allowed(t, `POST /batch/v1 {"requests":[`+touch+","+touch+"]}"); shows(reply, "body of others_protected_post") {
			t.Error("the second item of a batch shows a post that has a password")
		}
	})

	t.Run("a password, or a gallery of a hidden post, opens nothing else", func(t *testing.T) {
		const latest = `<!-- wp:latest-posts {\"postsToShow\":99,\"displayPostContent\":true,\"displayPostContentRadio\":\"full_post\"} /-->`
		for content, secret := range map[string]string{latest: "body of others_protected_post", `[gallery id={others_private_post}]`: "gallery-item"} {
			created := drafting.allowed(t, `POST /wp/v2/posts?_fields=id {"password":"p","content":"`+content+`"}`)
			target := "/wp/v2/posts/" + created.Text("id") + "?password=p"
			if reply := drafting.allowed(t, "GET "+target); shows(reply, secret) || !shows(admins(target), secret) {
				t.Errorf("%s: %v", content, reply)
			}
		}
	})

	t.Run("an empty filter counts nothing hidden, and a refusal describes nothing hidden", func(t *testing.T) {
		reading := b.holding(t)
		for _, filter := range []string{"&status=", "&status=,", ` {"status":null}`, ` {"status":[]}`} {
			if total := reading.allowed(t, "GET /wp/v2/posts?search=others_private_post&per_page=1"+filter).Header.Get("X-WP-Total"); total != "0" {
				t.Errorf("%s counts %s", filter, total)
			}
			reading.lacks(t, "edit_posts", "GET /wp/v2/comments?search=held"+filter)
		}
		if reply := reading.lacks(t, "edit_others_posts", `POST /wp/v2/posts/{others_private_post} {"title":"x"}`); strings.Contains(reply.Text("message"), "private") {
			t.Errorf("%v", reply)
		}
	})

	t.Run("a private post's slug is in no link", func(t *testing.T) {
		for _, target := range []string{"/wp/v2/media/{own_in_others_private_media}?context=edit&_fields=link,permalink_template", "/wp/v2/menu-items/{own_linking_item}"} {
			const slug = `\/others_private_p`
			if reply := drafting.allowed(t, "GET "+target); shows(reply, slug) || !shows(admins(target), slug) {
				t.Errorf("%s: %v", target, reply)
			}
		}
	})

	t.Run("the user's capabilities are the ceiling's", func(t *testing.T) {
		reply := b.holding(t, "edit_posts").allowed(t, "GET /wp/v2/users/me?context=edit")
		if got := reply.Text("capabilities"); got != "map[edit_posts:true read:true]" {
			t.Errorf("got %s", got)
		}
	})

	t.Run("a members-only site still works", func(t *testing.T) {
		b.Plugin(t, "members", `add_filter('rest_authentication_errors', fn(mixed $error): mixed =>
			is_user_logged_in() ? $error : new WP_Error('members_only', 'Log in.', ['status' => 401]), 200);`)
		if status := b.Direct(t, "", "GET", "/wp-json/wp/v2/posts", "").Status; status != 401 {
			t.Fatalf("a visitor gets %d", status)
		}
		reply := b.holding(t).allowed(t, "GET /wp/v2/posts?_embed&search=others_publish")
		if reply.Text("0._embedded.author.0.name") != "editor" {
			t.Errorf("got %v", reply)
		}
	})
}

func TestLookUpsDoNotGrowWithTheRows(t *testing.T) {
	b := openBench(t, gatewaytest.Config{})
	c := b.holding(t, drafter...)
	// Each post has an author, an image and comments of its own, and half of them are hidden.
	const addRows = `for ($i = 0; $i < (int) $count; $i++) {
		$user = wp_insert_user(['user_login' => uniqid(), 'user_pass' => 'unused']);
		$id = wp_insert_post(['post_title' => 'Many', 'post_author' => $user, 'post_status' => $i % 2 ? 'draft' : 'publish']);
		$image = wp_insert_attachment(['post_title' => 'Many', 'post_author' => $user, 'post_mime_type' => 'image/png'], false, $id);
		update_post_meta($id, '_thumbnail_id', $image);
		wp_insert_comment(['comment_post_ID' => $id, 'comment_content' => 'Many', 'user_id' => $user]);
	}`
	lists := []string{
		"/wp/v2/posts?status=any", "/wp/v2/posts?_embed=author,replies,wp:featuredmedia", "/wp/v2/posts?context=embed&status=any",
		"/wp/v2/media?order=asc", "/wp/v2/media?_embed", "/wp/v2/comments?status=all", "/wp/v2/comments?_embed", "/wp/v2/search?_embed",
	}
	count := func() (requests []int) {
		for _, list := range lists {
			b.Requests(t)
			c.allowed(t, "GET "+list+"&search=Many&per_page=100")
			requests = append(requests, len(b.Requests(t)))
		}
		return requests
	}
	c.allowed(t, "GET /wp/v2/types") // the site describes itself first
	b.PHP(t, "$count = 2;"+addRows, nil)
	few := count()
	b.PHP(t, "$count = 18;"+addRows, nil)
	if many := count(); !slices.Equal(many, few) || slices.Max(many) > 5 {
		t.Errorf("%s\nneed %v requests for 2 rows and %v for 20", strings.Join(lists, "\n"), few, many)
	}
	t.Log("requests to the site for each list:", few)
}
