package dev.steppe.cli.terminal;

import dev.steppe.model.json.Json;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.IntStream;
import tools.jackson.core.util.DefaultIndenter;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;
import tools.jackson.databind.JsonNode;

/** Prints text and tables. Much of the text comes from other users' jobs, so control characters are replaced. */
public record TerminalPrinter(PrintStream stream, boolean colour, boolean verbose) {
    private static final int SHORT_ID = 8;

    public void line(String text) {
        line(TextColour.PLAIN, text);
    }

    public void line(TextColour style, String text) {
        stream.println(paint(style, replaceControlCharacters(text)));
    }

    /** Prints a line of progress, prefixed with the time of day. */
    public void step(TextColour style, String text) {
        line(style, TimeFormatter.clock() + "  " + text);
    }

    public void heading(String text) {
        line(TextColour.BOLD, "\n" + text);
    }

    public String id(JsonNode id) {
        return id(id.asString(""));
    }

    public String id(String id) {
        return verbose || id.length() <= SHORT_ID ? id : id.substring(0, SHORT_ID);
    }

    public String time(JsonNode time) {
        return verbose ? TimeFormatter.exact(time) : TimeFormatter.relative(time);
    }

    /** One {@code Label = value} line for each field that has a value. */
    public void fields(TextTable table, JsonNode object) {
        int width =
                table.columns.keySet().stream().mapToInt(String::length).max().orElse(0);
        table.columns.forEach((label, cell) -> {
            String value = oneLine(cell.apply(object));
            if (!value.isEmpty()) {
                stream.println(pad(label, width) + " = " + paint(styleOf(label, value), value));
            }
        });
    }

    /** The members of an object, sorted by key. */
    public void entries(JsonNode object) {
        TextTable table = new TextTable();
        new TreeSet<>(object.propertyNames())
                .forEach(key -> table.add(oneLine(key), it -> it.path(key).asString("")));
        fields(table, object);
    }

    /** The same under a heading, unless there are none. */
    public void entries(String heading, JsonNode object) {
        if (!object.isEmpty()) {
            heading(heading);
            entries(object);
        }
    }

    public void section(String heading, TextTable table, List<JsonNode> items) {
        if (!items.isEmpty()) {
            heading(heading);
            table(table, items);
        }
    }

    public void table(TextTable table, List<JsonNode> items) {
        List<String> headings = List.copyOf(table.columns.keySet());
        List<List<String>> rows = new ArrayList<>(List.of(headings));
        items.forEach(item -> rows.add(table.columns.values().stream()
                .map(cell -> oneLine(cell.apply(item)))
                .map(text -> text.isEmpty() ? "-" : text)
                .toList()));
        int[] widths = IntStream.range(0, headings.size())
                .map(at -> rows.stream()
                        .mapToInt(row -> row.get(at).length())
                        .max()
                        .orElse(0))
                .toArray();
        StringBuilder text = new StringBuilder();
        for (List<String> row : rows) {
            for (int at = 0; at < widths.length; at++) {
                String cell = row.get(at);
                text.append(paint(styleOf(headings.get(at), cell), cell));
                text.append(at == widths.length - 1 ? "\n" : " ".repeat(widths[at] - cell.length() + 2));
            }
        }
        stream.print(text);
    }

    public void json(JsonNode value) {
        DefaultPrettyPrinter layout = new DefaultPrettyPrinter(Separators.createDefaultInstance()
                        .withObjectNameValueSpacing(Separators.Spacing.AFTER)
                        .withObjectEmptySeparator("")
                        .withArrayEmptySeparator(""))
                .withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE);
        stream.println(Json.MAPPER.writer().with(layout).writeValueAsString(value));
    }

    private static TextColour styleOf(String label, String value) {
        return label.endsWith("Status") || label.equals("Eligibility") ? TextColour.ofStatus(value) : TextColour.PLAIN;
    }

    private String paint(TextColour style, String text) {
        return colour ? style.paint(text) : text;
    }

    private static String pad(String text, int width) {
        return text + " ".repeat(width - text.length());
    }

    private static String oneLine(String text) {
        return replaceControlCharacters(text).replace("\n", "\\n").replace('\t', ' ');
    }

    private static String replaceControlCharacters(String text) {
        char[] characters = text.toCharArray();
        for (int at = 0; at < characters.length; at++) {
            if (Character.isISOControl(characters[at]) && characters[at] != '\n' && characters[at] != '\t') {
                characters[at] = '?';
            }
        }
        return new String(characters);
    }
}
