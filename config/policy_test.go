package config

import (
	"fmt"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
)

const policies = agent + "    policies:\n"

func TestAFaultInAPolicyIsNamedWithItsLine(t *testing.T) {
	const sound = "      - {when: 'true', then: deny, because: No.}\n"
	for text, want := range map[string]string{
		sound + "      - then: deny\n        because: No.\n        when: call.write && befor == null\n":        `:15: agents.a.policies.when: at column 15 of the expression (call.write && ▸befor == null): nothing is named "befor"; did you mean "before"?`,
		"      - {when: 'true', then: allow, because: No.}\n":                                                  ":12: agents.a.policies.then: ",
		"      - {when: 'true', then: deny}\n":                                                                 ":12: agents.a.policies.because: missing",
		sound + "      - {name: '#1', when: 'true', then: deny, because: No.}\n":                               `another of the agent's policies is named "#1"`,
		"      - then: deny\n        because: No.\n        when: |\n          false // a\n          || true\n": "there is a // comment",
		"      - then: deny\n        because: No.\n        when: 'slug' in changed\n":                          "line 14 goes on after a closing quote",
		strings.Repeat(sound, mostPolicies+1):                                                                  "there are 65",
	} {
		if _, err := Load(write(t, policies+text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("the error is %v, not just %s", err, want)
		}
	}
}

func TestAPolicyMayHaveSeveralLinesAndIsWarnedOfAMisspeltField(t *testing.T) {
	c := mustLoad(t, policies+"      - then: hold\n        because: No.\n        when: |\n          after.link == 'https://a'\n            || 5 in after.catgories || after.sale_price == ''\n")
	testkit.Equal(t, "when", c.Agents["a"].Policies[0].When, "after.link == 'https://a' || 5 in after.catgories || after.sale_price == ''")
	if len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0].Message, `did you mean "categories"?`) {
		t.Errorf("the warnings are %v", c.Warnings)
	}
}

func TestAPolicyIsWarnedOfATestThatIsNeverTrue(t *testing.T) {
	for when, want := range map[string]string{
		"'slugg' in changed":                       `did you mean "slug"?`,
		"after.status in ['private', 'published']": `did you mean "publish"?`,
		"'posts' == before.type":                   `did you mean "post"?`,
		"after.author == '5'":                      "without quotes",
	} {
		c := mustLoad(t, policies+"      - {then: deny, because: No., when: \""+when+"\"}\n")
		if len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0].Message, want) {
			t.Errorf("%s: the warnings are %v", when, c.Warnings)
		}
	}
}

func TestPoliciesWithOneTextAreCompiledOnceAndEachIsWarnedOf(t *testing.T) {
	const policy = "      - {then: deny, because: No., when: \"%s in after.catgories\"}\n"
	c := mustLoad(t, policies+fmt.Sprintf(policy+policy+policy, "5", "5", "6"))
	all := c.Agents["a"].Policies
	if all[0].compiled != all[1].compiled || all[2].compiled.Source != all[2].When || len(c.Warnings) != 3 {
		t.Errorf("the policies are %+v, and the warnings %v", all, c.Warnings)
	}
}
