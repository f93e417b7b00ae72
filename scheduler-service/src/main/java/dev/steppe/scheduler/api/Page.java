package dev.steppe.scheduler.api;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A run of rows, and the token at which the next run starts: empty on the last page. */
record Page<V>(List<V> rows, String nextToken) {

    /** A {@code size} of 0 is the whole list. */
    static <V> Page<V> of(
            Stream<V> rows,
            Function<V, String> position,
            Predicate<V> wanted,
            String token,
            long size,
            boolean reverse) {
        Comparator<String> order = reverse ? Comparator.reverseOrder() : Comparator.naturalOrder();
        String from = decode(token);
        List<Ranked<V>> candidates = rows.map(row -> new Ranked<>(position.apply(row), reverse, row))
                .filter(it -> from.isEmpty() || order.compare(it.position(), from) >= 0)
                .toList();
        // A heap, since sorting every row would cost far more than one short page is worth.
        Queue<Ranked<V>> rest = new PriorityQueue<>(candidates);
        List<V> shown = new ArrayList<>();
        for (Ranked<V> next = rest.poll(); next != null; next = rest.poll()) {
            if (wanted.test(next.row())) {
                if (size != 0 && shown.size() == size) {
                    return new Page<>(shown, encode(next.position()));
                }
                shown.add(next.row());
            }
        }
        return new Page<>(shown, "");
    }

    private record Ranked<V>(String position, boolean reverse, V row) implements Comparable<Ranked<V>> {
        @Override
        public int compareTo(Ranked<V> other) {
            return reverse ? other.position.compareTo(position) : position.compareTo(other.position);
        }
    }

    /** A position may hold a job's ID, and a token must be safe in a header and in a query string as it is. */
    private static String encode(String position) {
        StringBuilder token = new StringBuilder();
        for (int at = 0; at < position.length(); at++) {
            char letter = position.charAt(at);
            boolean plain = letter < 128 && (Character.isLetterOrDigit(letter) || "-_./".indexOf(letter) >= 0);
            token.append(plain ? String.valueOf(letter) : "~" + HexFormat.of().toHexDigits(letter));
        }
        return token.toString();
    }

    private static String decode(String token) {
        StringBuilder position = new StringBuilder();
        int at = 0;
        try {
            while (at < token.length()) {
                boolean escaped = token.charAt(at) == '~';
                position.append(escaped ? (char) HexFormat.fromHexDigits(token, at + 1, at + 5) : token.charAt(at));
                at += escaped ? 5 : 1;
            }
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw Refusal.invalid("next_token is not one that a list gave out: " + Problems.quote(token));
        }
        return position.toString();
    }
}
