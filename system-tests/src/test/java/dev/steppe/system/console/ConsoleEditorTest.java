package dev.steppe.system.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.system.harness.TestJobs;
import dev.steppe.system.harness.Waits;
import org.junit.jupiter.api.Test;

class ConsoleEditorTest extends ConsoleFixture {
    @Test
    void everyKindOfMistakeIsMarkedAtItsLine() {
        browser.open("/ui/run");

        assertMarked("source", SHOP.replace("memory = 32", "memory = -1"), 20, "MemoryMB");
        assertMarked("source", SHOP.replace("raw_exec", "dockr"), 10, "did you mean");
        assertMarked("source", "{\n\"ID\": \"a\",\n\"TaskGroups\": [,\n}", 3, "");
        assertMarked("source", "{\"Job\": {\n\"ID\": \"a\",\n\"Priority\": 900,\n\"TaskGroups\": []}}", 3, "Priority");
        assertMarked("source", SHOP + "variable \"size\" {}\n", 25, "has no value");
        assertMarked("variables", "\nsize = = 3", 2, "");
    }

    @Test
    void aDraftInHclsJsonFormSurvivesAReloadAndRunsWithItsVariables() {
        String file = """
                {"variable": {"word": {}}, "job": {"spoken": {"group": {"web": {"count": 0, "task": {"main": {
                "driver": "raw_exec", "config": {"command": "${var.word}"}}}}}}}}""";
        browser.open("/ui/run");
        browser.edit("source", file);
        browser.edit("variables", "word = \"true\"");

        browser.reload();
        browser.follow("Jobs");
        browser.back();

        assertThat(browser.editorText("source")).isEqualTo(file);
        browser.press("Plan");
        browser.press("Run");
        browser.follow("Definition");
        browser.awaitText("#variables-in-use", "word = \"true\"");
        browser.open("/ui/run");
        assertThat(browser.editorText("source")).isEmpty();
    }

    @Test
    void anEditKeepsAScaledCountTellsTheWholeRolloutAndWarnsOfANewerRelease() {
        String file = SHOP.replace("canary           = 1", "").replace("max_parallel     = 2", "");
        browser.open("/ui/run");
        browser.edit("source", file);
        browser.press("Plan");
        browser.press("Run");
        awaitCondition("shop", "healthy");
        api.post("/v1/job/shop/scale", TestJobs.scaleTo(4, 0));
        awaitCondition("shop", "healthy");

        browser.follow("Edit");
        browser.edit("source", file.replace("\"one\"", "\"two\"").replace("100ms", "90s"));
        browser.press("Plan");
        assertThat(browser.awaitText("#plan", "4 to replace"))
                .contains("1 at a time", "keeps its present count of 4", "100ms → 1m30s")
                .doesNotContain("unchanged", "was released after");

        run(file.replace("\"one\"", "\"theirs\"").replace("count = 2", "count = 4"));
        browser.press("Plan");
        assertThat(browser.awaitText("#plan", "Version 2 was released after you opened the editor"))
                .contains("theirs → two");
        browser.press("Run anyway");
        browser.awaitText(".heading", "version 3");
        assertThat(countOf("shop")).isEqualTo(4);
    }

    private static void assertMarked(String editor, String text, int line, String words) {
        browser.edit(editor, text);
        browser.press("Plan");
        String mark = "#%s .mistake[data-line='%d']".formatted(editor, line);
        Waits.until(mark, () -> browser.text("#mistakes"), _ -> browser.count(mark) > 0);
        assertThat(browser.text(mark)).contains(words);
    }
}
