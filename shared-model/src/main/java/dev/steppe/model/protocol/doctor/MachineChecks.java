package dev.steppe.model.protocol.doctor;

import java.time.Duration;
import java.time.Instant;

/** Judges a machine's clock, certificates and disk, by the same bounds before and after it joins a cluster. */
public final class MachineChecks {
    public static final String CLOCKS = "clocks";
    public static final String CERTIFICATES = "certificates";
    public static final String DISK = "disk";

    private static final Duration NOTABLE_SKEW = Duration.ofSeconds(2);
    /** Half the life of a ticket, without which an agent serves no logs and no exec. */
    private static final Duration HARMFUL_SKEW = Duration.ofMinutes(1);

    private static final int RENEW_DAYS = 30;
    private static final int URGENT_DAYS = 7;
    private static final long LOW_DISK_MIB = 2_048;
    private static final long FULL_DISK_MIB = 256;

    private MachineChecks() {}

    /** The other clock was read between {@code asked} and {@code answered}, so a slow answer is never taken for skew. */
    public static Finding clock(String other, Instant theirs, String self, Instant asked, Instant answered) {
        boolean ahead = theirs.isAfter(answered);
        Duration skew = ahead ? Duration.between(answered, theirs) : Duration.between(theirs, asked);
        if (skew.compareTo(NOTABLE_SKEW) <= 0) {
            return Finding.ok(CLOCKS, "the clock of %s agrees with %s".formatted(other, self));
        }
        return new Finding(
                CLOCKS,
                skew.compareTo(HARMFUL_SKEW) > 0 ? Finding.Severity.PROBLEM : Finding.Severity.WARNING,
                "the clock of %s is %d s %s %s".formatted(other, skew.toSeconds(), ahead ? "ahead of" : "behind", self),
                "Keep both in step with NTP: `timedatectl set-ntp true`.");
    }

    public static Finding certificate(String owner, Instant expiry, Instant now) {
        return expiry(
                "the certificate of " + owner,
                expiry,
                now,
                "Run `steppe cluster refresh -dir DIR`, and each folder's `install` again; or `steppe tls renew`, and copy its files out.");
    }

    public static Finding authority(String owner, Instant expiry, Instant now) {
        return expiry(
                "the certificate authority of " + owner,
                expiry,
                now,
                "Replace the authority, as docs/explanation/security.md says under Secrets.");
    }

    public static Finding expiry(String what, Instant expiry, Instant now, String fix) {
        long days = Duration.between(now, expiry).toDays();
        String summary =
                expiry.isBefore(now) ? what + " expired at " + expiry : "%s expires in %d days".formatted(what, days);
        return days >= RENEW_DAYS
                ? Finding.ok(CERTIFICATES, summary)
                : new Finding(
                        CERTIFICATES,
                        days < URGENT_DAYS ? Finding.Severity.PROBLEM : Finding.Severity.WARNING,
                        summary,
                        fix);
    }

    public static Finding disk(String owner, long freeBytes) {
        long free = freeBytes >> 20;
        String summary = "%s has %d MiB free".formatted(owner, free);
        return free >= LOW_DISK_MIB
                ? Finding.ok(DISK, summary)
                : new Finding(
                        DISK,
                        free < FULL_DISK_MIB ? Finding.Severity.PROBLEM : Finding.Severity.WARNING,
                        summary,
                        "Free some space under its data directory, or enlarge the disk.");
    }
}
