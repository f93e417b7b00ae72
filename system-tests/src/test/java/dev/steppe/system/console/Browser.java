package dev.steppe.system.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.steppe.system.harness.Waits;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.logging.Level;
import org.jspecify.annotations.Nullable;
import org.openqa.selenium.By;
import org.openqa.selenium.ElementNotInteractableException;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.StaleElementReferenceException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.WindowType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.springframework.core.io.ClassPathResource;

/** Headless Chromium at one site. Whatever it is asked to do, it first waits until a user could do it. */
public final class Browser implements AutoCloseable {
    private static final File CHROMIUM = new File("/usr/bin/chromium");
    private static final File DRIVER = new File("/usr/bin/chromedriver");

    private final ChromeDriver driver;
    private URI site;

    public static void assumeInstalled() {
        assumeTrue(
                System.getenv("CI") != null || (CHROMIUM.canExecute() && DRIVER.canExecute()),
                "install chromium and chromium-driver");
    }

    public Browser(URI site, Path profile) {
        this.site = site;
        ChromeOptions options = new ChromeOptions()
                .setBinary(CHROMIUM)
                .addArguments(
                        "--headless",
                        "--no-sandbox", // It refuses to start as root with one.
                        "--disable-gpu",
                        "--disable-dev-shm-usage",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--no-proxy-server",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE " + site.getHost(),
                        "--window-size=1280,1000",
                        "--user-data-dir=" + profile);
        options.setCapability("goog:loggingPrefs", Map.of(LogType.BROWSER, "SEVERE"));
        // Given the driver's path, Selenium downloads nothing.
        this.driver = new ChromeDriver(
                new ChromeDriverService.Builder().usingDriverExecutable(DRIVER).build(), options);
    }

    public void open(String path) {
        driver.get(site + path);
    }

    /** Runs a check at another port of the same host. */
    void visiting(URI other, Runnable check) {
        leave();
        assertThat(takeErrors()).isEmpty();
        URI home = site;
        site = other;
        try {
            check.run();
            assertThat(takeErrors()).isEmpty();
        } finally {
            leave();
            site = home;
        }
    }

    /** Leaves the site, so that no page goes on asking it. */
    void leave() {
        driver.get("about:blank");
    }

    public void signIn(String token) {
        open("/ui/settings/tokens");
        fill("[name=secret]", token + Keys.ENTER);
        awaitText("h1", "Overview");
    }

    void reload() {
        driver.navigate().refresh();
    }

    void back() {
        driver.navigate().back();
    }

    /** Makes the page's calls to these addresses fail, until it is called again. A {@code *} stands for any text. */
    void block(String... patterns) {
        driver.executeCdpCommand("Network.enable", Map.of());
        driver.executeCdpCommand("Network.setBlockedURLs", Map.of("urls", List.of(patterns)));
    }

    /** Runs an action while another tab is in front. */
    void hidden(Runnable action) {
        String page = driver.getWindowHandle();
        driver.switchTo().newWindow(WindowType.TAB);
        action.run();
        driver.close();
        driver.switchTo().window(page);
    }

    /** The serious and critical violations that axe-core finds, by all its rules or by those named. */
    List<?> accessibilityViolations(String... rules) throws IOException {
        if (Boolean.FALSE.equals(run("return 'axe' in window"))) {
            String axe = new ClassPathResource("axe.min.js").getContentAsString(UTF_8);
            driver.executeCdpCommand("Runtime.evaluate", Map.of("expression", axe));
        }
        return (List<?>) run("""
                const rules = arguments[0];
                return axe.run({ resultTypes: ['violations'], preload: false, ...(rules.length ? { runOnly: rules } : {}) })
                  .then(({ violations }) => violations
                    .filter((it) => ['serious', 'critical'].includes(it.impact))
                    .map((it) => `${it.id}: ${it.nodes[0].html.slice(0, 120)} ${it.nodes[0].failureSummary}`));
                """, List.of(rules));
    }

    void saveScreenshot(Path file) {
        try {
            Files.write(file, driver.getScreenshotAs(OutputType.BYTES));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void click(String selector) {
        act(By.cssSelector(selector), WebElement::click);
    }

    /** Replaces the text of the editor with this ID, which may indent it anew. */
    void edit(String id, String text) {
        click("#" + id + " .CodeMirror");
        new Actions(driver)
                .keyDown(Keys.CONTROL)
                .sendKeys("a")
                .keyUp(Keys.CONTROL)
                .perform();
        driver.executeCdpCommand("Input.insertText", Map.of("text", text));
        Waits.until(
                "the text in the editor", () -> editorText(id).replace(" ", "").equals(text.replace(" ", "")));
    }

    String editorText(String id) {
        awaitCount("#" + id + " .CodeMirror", 1);
        return String.valueOf(
                run("return document.querySelector(`#${arguments[0]} .CodeMirror`).CodeMirror.getValue()", id));
    }

    /** The path and query on screen. */
    String address() {
        return String.valueOf(driver.getCurrentUrl()).substring(site.toString().length());
    }

    /** Presses the button with this label: in the open dialog, if there is one. */
    void press(String label) {
        String scope = "(//dialog[@open] | //body[not(.//dialog[@open])])";
        act(By.xpath("%s//button[normalize-space()='%s']".formatted(scope, label)), WebElement::click);
    }

    /** Presses a button, and the same one in the dialog that asks whether to. */
    public void pressAndConfirm(String label) {
        press(label);
        awaitText("dialog[open]", label);
        press(label);
        awaitCount("dialog[open]", 0);
    }

    public void follow(String linkText) {
        act(By.linkText(linkText), WebElement::click);
    }

    public void fill(String selector, String text) {
        act(By.cssSelector(selector), field -> field.sendKeys(Keys.chord(Keys.CONTROL, "a"), text));
    }

    /** Replaces a field's text in one stroke. */
    void paste(String selector, String text) {
        act(By.cssSelector(selector), field -> field.sendKeys(Keys.chord(Keys.CONTROL, "a")));
        driver.executeCdpCommand("Input.insertText", Map.of("text", text));
    }

    /** Types at whatever has the focus. */
    void type(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    /** The text of all that matches, as a user sees it. */
    String text(String selector) {
        return String.valueOf(run(
                "return [...document.querySelectorAll(arguments[0])].map(it => it.innerText).join('\\n')", selector));
    }

    public String awaitText(String selector, String wanted) {
        return Waits.until(
                "\"%s\" in %s".formatted(wanted, selector), () -> text(selector), text -> text.contains(wanted));
    }

    int count(String selector) {
        return driver.findElements(By.cssSelector(selector)).size();
    }

    void awaitCount(String selector, int wanted) {
        Waits.until(wanted + " of " + selector, () -> count(selector), found -> found == wanted);
    }

    @Nullable
    Object run(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    /** Runs a check as on a phone. */
    void narrowly(Runnable check) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", 390, "height", 800, "deviceScaleFactor", 1, "mobile", false));
        try {
            check.run();
        } finally {
            driver.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
        }
    }

    /** Uncaught errors and breaches of the security policy since the last call. A refused API call is neither. */
    public List<String> takeErrors() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .filter(entry -> Objects.equals(entry.getLevel(), Level.SEVERE))
                .map(LogEntry::getMessage)
                .filter(message -> !(message.startsWith(site + "/v1/") && message.contains("Failed to load resource")))
                .toList();
    }

    @Override
    public void close() {
        driver.quit();
    }

    private void act(By target, Consumer<WebElement> action) {
        Waits.until("the use of " + target, () -> {
            try {
                WebElement element = driver.findElements(target).stream()
                        .filter(WebElement::isEnabled)
                        .findFirst()
                        .orElse(null);
                if (element != null) {
                    action.accept(element);
                }
                return element != null;
            } catch (StaleElementReferenceException | ElementNotInteractableException _) {
                return false;
            }
        });
    }
}
