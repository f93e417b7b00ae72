package dev.steppe.gateway.console;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.util.DigestUtils;

/** One of the console's files, which are resources in this class's package or in a library's WebJar. */
record ConsoleStaticFile(String mediaType, ByteBuffer content, String etag) {
    private static final Map<String, String> MEDIA_TYPES = Map.of(
            "html", "text/html;charset=UTF-8",
            "css", "text/css;charset=UTF-8",
            "js", "text/javascript;charset=UTF-8",
            "svg", "image/svg+xml");

    /** The pattern matches no class file and no path outside this package. */
    private static final Pattern SERVABLE_NAME = Pattern.compile("(?:[a-z-]+/){0,4}[a-z-]+\\.(html|css|js|svg)");

    /** Only these files of the libraries are served, since a package also holds demo pages. */
    private static final Map<String, String> LIBRARY_FILES = Map.of(
            "lib/codemirror.js", "codemirror/5.65.21/lib/codemirror.js",
            "lib/codemirror.css", "codemirror/5.65.21/lib/codemirror.css",
            "lib/codemirror-simple-mode.js", "codemirror/5.65.21/addon/mode/simple.js",
            "lib/codemirror-brackets.js", "codemirror/5.65.21/addon/edit/matchbrackets.js",
            "lib/xterm.js", "xterm/4.9.0/lib/xterm.js",
            "lib/xterm.css", "xterm/4.9.0/css/xterm.css",
            "lib/xterm-fit.js", "xterm-addon-fit/0.3.0/lib/xterm-addon-fit.js");

    static Optional<ConsoleStaticFile> find(String name) throws IOException {
        Matcher matcher = SERVABLE_NAME.matcher(name);
        if (!matcher.matches()) {
            return Optional.empty();
        }
        String library = LIBRARY_FILES.get(name);
        String resource = library == null ? name : "/META-INF/resources/webjars/" + library;
        try (InputStream in = ConsoleStaticFile.class.getResourceAsStream(resource)) {
            if (in == null) {
                return Optional.empty();
            }
            byte[] content = in.readAllBytes();
            return Optional.of(new ConsoleStaticFile(
                    MEDIA_TYPES.getOrDefault(matcher.group(1), ""),
                    ByteBuffer.wrap(content),
                    '"' + DigestUtils.md5DigestAsHex(content) + '"'));
        }
    }
}
