# Starts and supervises a task's process. Unlike a JVM, it costs only two or three megabytes. It outlives the agent.
#
#   launcher.pl supervise RUN_DIR [WRAPPER...]   start a task, keep its logs, and record how it ended
#   launcher.pl run [WRAPPER...]                 become the command
#
# The command and all settings arrive percent-encoded in STEPPE_* variables. So they are hidden from other users, no
# locale can garble them, and a job's own variables (LD_PRELOAD, say) take effect only after privileges are dropped.
# A WRAPPER, such as a sandbox, must end in "launcher.pl run".
#
# A SANDBOX is a command that makes namespaces and leaves one idle process in them. The task does not descend from it,
# since AppArmor may deny bubblewrap's children the right to change user. The WRAPPER, nsenter, is given its --target.
#
# "supervise" answers "started", or else "refused" (it never will) or "failed" (it may next time) and the reason.
# RUN_DIR holds: "supervisor" (this process's ID), "task" (the main process's), "sandbox" (the idle process's),
# "control" (a pipe that takes one signal's name a line), and at the end "exit" (the code and the signal), "oom" if the
# kernel killed the main process, and "shutdown" if this process was told to end. Only modules of perl-base are used.
use strict;
use Fcntl;
use POSIX ();

my $PR_SET_PDEATHSIG = 1;
my $PR_SET_CHILD_SUBREAPER = 36;
my $EXIT_BYTES = 32;
my $SHUTDOWN_SECONDS = 120;

# What holds a sandbox open until its input ends. As process 1 it inherits the task's orphans, and lets them go.
# With an argument, it also has an idle child.
my $IDLE = '$SIG{CHLD} = "IGNORE"; syswrite STDOUT, "ready\n" if !@ARGV || (fork // die "cannot fork: $!"); <STDIN>';

sub setting {
    my $value = $ENV{"STEPPE_$_[0]"};
    $value =~ s/%([0-9A-F]{2})/chr hex $1/ge if defined $value;
    return $value;
}

sub settings {
    my @values;
    while (defined(my $value = setting("$_[0]_" . @values))) { push @values, $value }
    return @values;
}

sub prctl { syscall(setting('PRCTL') + 0, $_[0], $_[1], 0, 0, 0) if setting('PRCTL') }

sub write_file {
    my ($path, $text) = @_;
    open(my $file, '>', $path) or return 0;
    return syswrite($file, $text) && close $file;
}

sub read_file {
    open(my $file, '<', $_[0]) or return '';
    return join '', <$file>;
}

sub publish { write_file("$_[0].new", $_[1]) && rename "$_[0].new", $_[0] }

sub children {
    my ($parent) = @_;
    opendir(my $proc, '/proc') or return;
    return grep { /^\d+$/ && read_file("/proc/$_/stat") =~ /.*\) \S (\d+)/s && $1 == $parent } readdir $proc;
}

# Becoming the command

# Dies of something that another attempt would meet again.
sub refuse { die { lasting => $_[0] } }

sub answer_for { ref $_[0] ? "refused $_[0]{lasting}" : "failed $_[0]" }

sub become_user {
    my ($name) = @_;
    my @user = !length $name ? getpwuid $> : $name =~ /^\d+$/ ? getpwuid $name : getpwnam $name;
    refuse("no such user: $name") if length $name && !@user;
    if (length $name && $user[2] != $>) {
        refuse("the agent must run as root to start a task as user $name") if $>;
        my @groups = ($user[3]);
        while (my @group = getgrent) {
            push @groups, $group[2] if grep { $_ eq $user[0] } split ' ', $group[3];
        }
        $) = "$user[3] @groups";
        POSIX::setgid($user[3]) && POSIX::setuid($user[2]) or die "cannot become user $name: $!\n";
    }
    return @user ? (USER => $user[0], LOGNAME => $user[0], HOME => $user[7]) : ();
}

sub become_command {
    my ($status, @wrapper) = @_;
    write_file($_, $$) or die "cannot join the cgroup $_: $!\n" for settings('CGROUP');
    delete $ENV{STEPPE_CGROUP_0};
    prctl($PR_SET_PDEATHSIG, 9) if $status;
    if (@wrapper) {
        $ENV{STEPPE_STATUS} = fileno $status if $status && fcntl $status, F_SETFD, 0;
        exec { $wrapper[0] } @wrapper or die "cannot run $wrapper[0]: $!\n";
    }
    my @command = settings('ARG');
    my %variables = (become_user(setting('USER')), map { split /=/, $_, 2 } settings('ENV'));
    prctl($PR_SET_PDEATHSIG, 9) if $status;    # a change of user clears it
    chdir setting('DIR') or die "cannot enter the working directory " . setting('DIR') . ": $!\n";
    %ENV = %variables;
    syswrite $status, "started\n" if $status;
    exec { $command[0] } @command;
    my $why = "cannot run $command[0]: $!";
    my @passing = (POSIX::ENOMEM(), POSIX::EAGAIN(), POSIX::EMFILE(), POSIX::ENFILE(), POSIX::ETXTBSY(), POSIX::EIO());
    (grep { $! == $_ } @passing) ? die "$why\n" : refuse($why);
}

# Never returns. The last line on $status is the answer.
sub run {
    my ($status, @wrapper) = @_;
    $SIG{$_} = 'DEFAULT' for grep { ($SIG{$_} // '') eq 'IGNORE' } keys %SIG;
    eval { become_command($status, @wrapper) };
    syswrite $status // \*STDERR, $status ? answer_for($@) : ref $@ ? "$@->{lasting}\n" : $@;
    POSIX::_exit(127);
}

# Logs

# A file ends with the first line that ends this close to its limit, so only a longer line is ever cut.
my $LINE_BYTES = 32768;

sub open_log {
    my ($log) = @_;
    my $flags = O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW;
    sysopen($log->{file}, "$log->{stem}.$log->{number}", $flags, 0644);
    $log->{size} = -s $log->{file} || 0;
    $log->{full} = $log->{size} >= $log->{limit} - $LINE_BYTES;
    unlink "$log->{stem}." . ($log->{number} - setting('LOG_FILES'));
}

sub new_log {
    my ($name) = @_;
    my $log = { stem => setting($name), number => setting("${name}_NUMBER"), limit => setting('LOG_BYTES') };
    pipe $log->{source}, $log->{sink} or die "cannot make a pipe: $!\n";
    fcntl $log->{source}, F_SETFL, O_NONBLOCK;
    open_log($log) if $log->{limit};
    return $log;
}

# Copies what is waiting, and says whether there was any. On a full disk the output is lost, but the task goes on.
sub copy_output {
    my ($log) = @_;
    my $count = sysread $log->{source}, my $bytes, 65536;
    $log->{closed} = 1 if defined $count && !$count;
    while ($log->{limit} && length $bytes) {
        if ($log->{full}) {
            $log->{number}++;
            open_log($log);
        }
        my $room = $log->{limit} - $log->{size};
        my $line_end = index($bytes, "\n", $room - $LINE_BYTES - 1) + 1;
        my $fits = $line_end && $line_end < $room ? $line_end : $room;
        $log->{full} = $fits <= length $bytes;
        $log->{size} += syswrite($log->{file}, substr($bytes, 0, $fits, '')) // 0;
    }
    return $count;
}

# Supervising

# Returns the idle process, and the pipe that keeps it alive. Children made afterwards are in its PID namespace.
sub open_sandbox {
    pipe(my $input, my $lifeline) && pipe(my $answer, my $output) or die "cannot make a pipe: $!\n";
    my @command = (settings('SANDBOX'), $^X, '-e', $IDLE, setting('FIRST_RELEASE_MAY_ADOPT') ? 'with-child' : ());
    my $maker = fork // die "cannot fork: $!\n";
    if (!$maker) {
        open STDIN, '<&', $input;
        open $_, '>&', $output for \*STDOUT, \*STDERR;
        %ENV = ();
        exec { $command[0] } @command or syswrite STDERR, "cannot run $command[0]: $!\n";
        POSIX::_exit(127);
    }
    close $_ for $input, $output;
    my $said = '';
    $said .= <$answer> // die "cannot make the sandbox: $said\n" until $said =~ /^ready$/m;
    my ($idle) = children($maker);
    my $namespace;
    open($namespace, '<', "/proc/$idle/ns/pid") && syscall(setting('SETNS') + 0, fileno $namespace, 0) == 0
        or die "cannot enter the sandbox: $!\n";
    return ($idle, $lifeline);
}

sub start_task {
    my ($out, $err, @wrapper) = @_;
    pipe my $answer, my $status or die "cannot make a pipe: $!\n";
    my $child = fork // die "cannot fork: $!\n";
    if (!$child) {
        POSIX::setsid();
        open STDIN, '<', '/dev/null';
        open STDOUT, '>&', $out->{sink};
        open STDERR, '>&', $err->{sink};
        run($status, @wrapper);
    }
    close $_ for $status, $out->{sink}, $err->{sink};
    my $said = join '', <$answer>;
    return $child if $said eq "started\n";
    refuse($1) if $said =~ /^refused (.*)/ms;
    die "$1\n" if $said =~ /^failed (.*)/ms;
    sysread $err->{source}, my $complaint, 4096;
    die "the task ended before its command began: $complaint\n";
}

sub oom_kills { (setting('OOM_COUNTER') && read_file(setting('OOM_COUNTER')) =~ /^oom_kill (\d+)$/m) ? $1 : 0 }

sub is_being_killed { read_file("/proc/$_[0]/status") =~ /^ShdPnd:\s*\w*(\w{4})$/m && hex($1) & 1 << 8 }

# Returns the child's wait status, and whether the kernel killed it for memory. The kernel counts its kills without
# saying whose they were, so those that the child outlives are set aside.
# The timeout covers a SIGCHLD that comes just before the select.
sub attend {
    my ($child, $control, @logs) = @_;
    my ($outlived, $killed) = (0, 0);
    local $SIG{CHLD} = sub { };
    while (1) {
        while ((my $ended = waitpid -1, POSIX::WNOHANG()) > 0) {
            return ($?, ($? & 127) == 9 && !$killed && oom_kills() > $outlived) if $ended == $child;
        }
        my $kills = oom_kills();
        $outlived = $kills if $kills > $outlived && !is_being_killed($child);
        my $ready = '';
        vec($ready, fileno $_, 1) = 1 for $control, map { $_->{closed} ? () : $_->{source} } @logs;
        next if select($ready, undef, undef, 1) <= 0;
        vec($ready, fileno $_->{source}, 1) and copy_output($_) for @logs;
        next if !vec $ready, fileno $control, 1;
        sysread $control, my $signals, 4096;
        $killed = 1 if $signals =~ /^SIGKILL$/m && !is_being_killed($child);
        kill $_, $child for $signals =~ /^SIG(\w+)$/mg;
    }
}

# Writes over the room that was taken at the start, so that a full disk cannot hide an exit.
sub record_exit {
    my ($dir, $text) = @_;
    open(my $file, '+<', "$dir/exit.new") or return publish("$dir/exit", $text);
    return syswrite($file, $text) && truncate($file, length $text) && close($file) && rename "$dir/exit.new", "$dir/exit";
}

# As a subreaper, this process inherits every orphan of the task, even one that made itself a daemon.
sub kill_leftovers {
    my ($child) = @_;
    kill 'KILL', -$child if $child;
    while ((my $ended = waitpid -1, POSIX::WNOHANG()) >= 0) {
        next if $ended;
        kill 'KILL', children($$);
        select undef, undef, undef, 0.005;
    }
}

sub supervise {
    my ($dir, @wrapper) = @_;
    POSIX::setsid();
    $SIG{$_} = 'IGNORE' for qw(HUP INT TERM PIPE);
    prctl($PR_SET_CHILD_SUBREAPER, 1);
    my ($control, $child, $idle, $idle_child, $lifeline, $told_to_end, @logs);
    eval {
        # A new agent that finds no such file removes the directory, so a supervisor that comes too late starts nothing.
        POSIX::mkfifo("$dir/control", 0600) && sysopen($control, "$dir/control", O_RDWR) && publish("$dir/supervisor", $$)
            && write_file("$dir/exit.new", ' ' x $EXIT_BYTES) or die "cannot write in $dir: $!\n";
        if (setting('SANDBOX_0')) {
            ($idle, $lifeline) = open_sandbox();
            ($idle_child) = children($idle) if setting('FIRST_RELEASE_MAY_ADOPT');
            publish("$dir/sandbox", $idle) or die "cannot write in $dir: $!\n";
            splice @wrapper, 1, 0, "--target=$idle";
        }
        chdir setting('LOGS') or die "cannot enter the log directory: $!\n";
        @logs = map { new_log($_) } qw(STDOUT STDERR);
        $child = start_task(@logs, @wrapper);
    } or do {
        syswrite STDOUT, answer_for($@);
        kill_leftovers();
        exit 1;
    };
    # At the end of a shutdown every process gets SIGTERM. The task has its own, and may take its time.
    $SIG{TERM} = sub { $told_to_end = time };
    # An agent of the first release enters a sandbox through the parent of this process, so it is given the idle child.
    publish("$dir/task", $idle_child // $child);
    syswrite STDOUT, "started";
    open $_, '>', '/dev/null' for \*STDOUT, \*STDERR;

    my ($status, $out_of_memory) = attend($child, $control, @logs);
    close $lifeline if $lifeline;
    kill_leftovers($child);
    for my $log (@logs) { 1 while copy_output($log) }
    my $signal = $status & 127;
    my @exit = ($signal ? 128 + $signal : $status >> 8, $signal);
    # An agent of the first release reads two numbers and nothing more. Empty files need no room on a full disk.
    write_file("$dir/oom", '') if $out_of_memory;
    write_file("$dir/shutdown", '') if $told_to_end && time - $told_to_end <= $SHUTDOWN_SECONDS;
    sleep 1 until record_exit($dir, "@exit") || !-d $dir;
}

# The JVM blocks signals of its own, and a child inherits that.
POSIX::sigprocmask(POSIX::SIG_SETMASK(), POSIX::SigSet->new);
if (shift(@ARGV) eq 'supervise') {
    supervise(@ARGV);
} else {
    # Away from the agent's terminal, if it has one. A command on a terminal of its own has its own session already.
    POSIX::setsid() if !-t STDIN;
    my $status;
    fcntl $status, F_SETFD, FD_CLOEXEC if setting('STATUS') && open $status, '>&=', setting('STATUS');
    run($status, @ARGV);
}
