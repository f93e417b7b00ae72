package dev.steppe.cli.client;

import dev.steppe.cli.terminal.JsonTableRows;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A path under {@code /v1} with its query. Users' text is escaped, so that it stays one segment or one value. */
public record ApiPath(String path, Map<String, String> query, Map<String, String> headers) {
    public ApiPath(String path, Map<String, String> query) {
        this(path, query, Map.of());
    }

    /** Each {@code {}} in the pattern takes the next name. */
    public static ApiPath of(String pattern, String... names) {
        return fill("/v1/" + pattern, names);
    }

    /** A route that ends in a name whose slashes are part of the path, such as a variable's. */
    public static ApiPath ofTree(String root, String name) {
        String[] segments = name.split("/", -1);
        return of((root + "/{}".repeat(segments.length)).replaceFirst("^/", ""), segments);
    }

    /** The same for a page of the console. */
    public static ApiPath ofConsole(String pattern, String... names) {
        return fill("/ui/" + pattern, names);
    }

    private static ApiPath fill(String pattern, String... names) {
        String path = pattern;
        for (String name : names) {
            int at = path.indexOf("{}");
            path = path.substring(0, at) + escape(name) + path.substring(at + 2);
        }
        return new ApiPath(path, Map.of());
    }

    /** A route to something that the API returned: it has the object's ID and namespace. */
    public static ApiPath to(String pattern, JsonNode object) {
        return of(pattern, JsonTableRows.text(object, "ID")).with("namespace", JsonTableRows.text(object, "Namespace"));
    }

    /** Adds a parameter, unless its value is null or "". */
    public ApiPath with(String name, @Nullable Object value) {
        if (value == null || value.equals("")) {
            return this;
        }
        Map<String, String> more = new TreeMap<>(query);
        more.put(name, value.toString());
        return new ApiPath(path, more, headers);
    }

    /** For a route that takes one of its parameters in a header. */
    public ApiPath withHeader(String name, String value) {
        return new ApiPath(path, query, Map.of(name, value));
    }

    ApiPath withDefault(String name, String value) {
        return query.containsKey(name) ? this : with(name, value);
    }

    String target() {
        StringJoiner text = new StringJoiner("&", path + "?", "").setEmptyValue(path);
        query.forEach((name, value) -> text.add(name + "=" + escape(value)));
        return text.toString();
    }

    private static String escape(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
    }
}
