/** {@code steppe import}: reads Nomad, Consul and Vault, and sends what they hold to the schedulers in batches. */
@NullMarked
package dev.steppe.cli.migration.importer;

import org.jspecify.annotations.NullMarked;
