package dev.steppe.scheduler.autoscaling;

/**
 * How large a group is.
 *
 * @param count what the job asks for
 * @param ready how many of those carry load; the rest are starting, or waiting for room
 */
record Size(int count, int ready) {}
