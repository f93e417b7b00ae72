/** What an ACL policy may hold, and the JSON that it becomes. */
@NullMarked
package dev.steppe.jobspec.internal.policy;

import org.jspecify.annotations.NullMarked;
