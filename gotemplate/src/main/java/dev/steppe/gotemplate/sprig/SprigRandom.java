package dev.steppe.gotemplate.sprig;

import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.TextFunctions;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Sprig's random values, all fit for use as secrets. */
final class SprigRandom {
    private static final int MAX_LENGTH = 65_536;

    private SprigRandom() {}

    /** Seeded on first use, so that a template without random values does not pay for it. */
    private static final class Source {
        static final SecureRandom RANDOM = new SecureRandom();
    }

    static void addTo(SprigFunctions sprig) {
        sprig.add("randAlphaNum", 1, args -> text(args, Character::isLetterOrDigit));
        sprig.add("randAlpha", 1, args -> text(args, Character::isLetter));
        sprig.add("randNumeric", 1, args -> text(args, Character::isDigit));
        sprig.add("randAscii", 1, args -> text(args, _ -> true));
        sprig.add("randBytes", 1, args -> Base64.getEncoder().encodeToString(bytes(length(args))));
        sprig.add("randInt", 2, args -> Source.RANDOM.nextLong(args.integer(0), args.integer(1)));
        sprig.add("uuidv4", 0, _ -> UUID.randomUUID().toString());
        sprig.add("shuffle", 1, args -> {
            args.budget().chargeForItems(4L * args.text(0).length());
            List<String> letters = TextFunctions.split(args, "", args.text(0));
            Collections.shuffle(letters, Source.RANDOM);
            return String.join("", letters);
        });
    }

    static byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        Source.RANDOM.nextBytes(bytes);
        return bytes;
    }

    private static int length(FunctionArguments args) {
        if (args.integer(0) < 0 || args.integer(0) > MAX_LENGTH) {
            throw args.error("the length is from 0 to " + MAX_LENGTH);
        }
        args.budget().chargeForItems(4 * args.integer(0));
        return (int) args.integer(0);
    }

    private static String text(FunctionArguments args, IntPredicate wanted) {
        int[] alphabet = IntStream.rangeClosed(' ', '~').filter(wanted).toArray();
        int[] letters = Source.RANDOM
                .ints(length(args), 0, alphabet.length)
                .map(i -> alphabet[i])
                .toArray();
        return new String(letters, 0, letters.length);
    }
}
