# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_hooksleuth_global_optspecs
    string join \n secret= param= config= ledger= json reveal lock-timeout= h/help V/version
end

function __fish_hooksleuth_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_hooksleuth_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_hooksleuth_using_subcommand
    set -l cmd (__fish_hooksleuth_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -s V -l version -d 'Print version'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "explain" -d 'Say what repeated, what was lost, and what to do'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "fingerprint" -d 'List each delivery with its webhook, delivery, event, resource and operation identity'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "compare" -d 'Show two deliveries side by side, how they relate, and the fields that differ'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "registrations" -d 'Show who sends what where, and which webhooks duplicate each other'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "verify" -d 'Check signatures, and find the cause of each mismatch'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "sign" -d 'Print the headers that a provider would send with a body'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "keys" -d 'Try ways of deduplicating: which let repeats through, and which drop real changes'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "pull" -d 'Ask the provider what an outage missed, and keep its answer as evidence'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "replay" -d 'Apply each operation once: to the ledger alone, to a URL, or to a command'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "status" -d 'Say what needs you: what is uncertain, failed, held, queued or withheld, and what to run'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "ledger" -d 'See and settle operations'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "import" -d 'Keep evidence in the ledger, for the other commands and for SQL'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "export" -d 'Write deliveries out as fixtures, with pseudonyms in place of customer data'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "listen" -d 'Receive webhooks: verify, store, acknowledge, forward, and retry as the provider would'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "drill" -d 'Test a receiver for idempotency, with payloads or captures as its fixtures'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "man" -d 'Write a manual page for each command'
complete -c hooksleuth -n "__fish_hooksleuth_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l effects -d 'A table of what was really done (shipments, charges, refunds), to check against the operations' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l effects-as-of -d 'When the table of effects was exported: it holds all that was done until then [default: its last row]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l fail-on -d 'Exit with 3 on a finding of these kinds, or if they could not be checked; `any` is every kind but the notes' -r -f -a "double-payment\t''
duplicate-effect\t''
duplicate-registration\t''
missing-effect\t''
disabled-webhook\t''
lost\t''
failed\t''
uncertain\t''
held\t''
withheld\t''
wrong-environment\t''
bad-signature\t''
error-payload\t''
overlap\t''
retry\t''
redelivery\t''
same-operation\t''
out-of-order\t''
illegal-transition\t''
ping-trouble\t''
no-op-update\t''
shared-delivery-id\t''
order-ambiguous\t''
any\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l format -d 'markdown and html are a postmortem; csv lists the affected orders' -r -f -a "table\t''
json\t''
markdown\t''
html\t''
csv\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l key -d 'One operation key for every change, such as \'ship:{resource}\'' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l resource -d 'Only this resource, such as an order\'s id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l topic -d 'Only this topic; * stands for any text' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l registration -d 'Only this webhook' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l receiver -d 'Only what was sent here' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l source -d 'Only this shop or account' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l provider -d 'Only this provider. It is also taken to have sent any payload that has no headers' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l since -d 'Only what arrived at this time or later; 3h means three hours ago' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l until -d 'Only what arrived by the end of this time or day' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l map -d 'The column or JSON path that holds a field, such as body=raw_json; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l pattern -d 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l table -d 'The table to read, in an SQLite file where several fit; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l done-when -d 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l log-format -d 'A file with the log_format directive of an nginx log' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l tz -d 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l date-order -d 'How to read dates such as 01/02/2027' -r -f -a "dmy\t'Day first: 02/01/2027 is 2 January'
mdy\t'Month first: 01/02/2027 is 2 January'"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -s o -l output -d 'Write to this file, in the format that its extension names' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -s v -l verbose -d 'Name each file that was skipped'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand explain" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l format -r -f -a "table\t''
json\t''
csv\t''
markdown\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l key -d 'One operation key for every change, such as \'ship:{resource}\'' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l resource -d 'Only this resource, such as an order\'s id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l topic -d 'Only this topic; * stands for any text' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l registration -d 'Only this webhook' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l receiver -d 'Only what was sent here' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l source -d 'Only this shop or account' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l provider -d 'Only this provider. It is also taken to have sent any payload that has no headers' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l since -d 'Only what arrived at this time or later; 3h means three hours ago' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l until -d 'Only what arrived by the end of this time or day' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l map -d 'The column or JSON path that holds a field, such as body=raw_json; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l pattern -d 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l table -d 'The table to read, in an SQLite file where several fit; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l done-when -d 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l log-format -d 'A file with the log_format directive of an nginx log' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l tz -d 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l date-order -d 'How to read dates such as 01/02/2027' -r -f -a "dmy\t'Day first: 02/01/2027 is 2 January'
mdy\t'Month first: 01/02/2027 is 2 January'"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -s o -l output -d 'Write to this file, in the format that its extension names' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -s v -l verbose -d 'Name each file that was skipped'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand fingerprint" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l format -r -f -a "table\t''
json\t''
markdown\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l key -d 'One operation key for every change, such as \'ship:{resource}\'' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l resource -d 'Only this resource, such as an order\'s id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l topic -d 'Only this topic; * stands for any text' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l registration -d 'Only this webhook' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l receiver -d 'Only what was sent here' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l source -d 'Only this shop or account' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l provider -d 'Only this provider. It is also taken to have sent any payload that has no headers' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l since -d 'Only what arrived at this time or later; 3h means three hours ago' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l until -d 'Only what arrived by the end of this time or day' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l map -d 'The column or JSON path that holds a field, such as body=raw_json; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l pattern -d 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l table -d 'The table to read, in an SQLite file where several fit; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l done-when -d 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l log-format -d 'A file with the log_format directive of an nginx log' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l tz -d 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l date-order -d 'How to read dates such as 01/02/2027' -r -f -a "dmy\t'Day first: 02/01/2027 is 2 January'
mdy\t'Month first: 01/02/2027 is 2 January'"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -s o -l output -d 'Write to this file, in the format that its extension names' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -s v -l verbose -d 'Name each file that was skipped'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand compare" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l fail-on -d 'Exit with 3 on a finding of these kinds, or if they could not be checked; `any` is every kind but the notes' -r -f -a "double-payment\t''
duplicate-effect\t''
duplicate-registration\t''
missing-effect\t''
disabled-webhook\t''
lost\t''
failed\t''
uncertain\t''
held\t''
withheld\t''
wrong-environment\t''
bad-signature\t''
error-payload\t''
overlap\t''
retry\t''
redelivery\t''
same-operation\t''
out-of-order\t''
illegal-transition\t''
ping-trouble\t''
no-op-update\t''
shared-delivery-id\t''
order-ambiguous\t''
any\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l format -r -f -a "table\t''
json\t''
csv\t''
markdown\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l key -d 'One operation key for every change, such as \'ship:{resource}\'' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l resource -d 'Only this resource, such as an order\'s id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l topic -d 'Only this topic; * stands for any text' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l registration -d 'Only this webhook' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l receiver -d 'Only what was sent here' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l source -d 'Only this shop or account' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l provider -d 'Only this provider. It is also taken to have sent any payload that has no headers' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l since -d 'Only what arrived at this time or later; 3h means three hours ago' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l until -d 'Only what arrived by the end of this time or day' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l map -d 'The column or JSON path that holds a field, such as body=raw_json; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l pattern -d 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l table -d 'The table to read, in an SQLite file where several fit; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l done-when -d 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l log-format -d 'A file with the log_format directive of an nginx log' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l tz -d 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l date-order -d 'How to read dates such as 01/02/2027' -r -f -a "dmy\t'Day first: 02/01/2027 is 2 January'
mdy\t'Month first: 01/02/2027 is 2 January'"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -s o -l output -d 'Write to this file, in the format that its extension names' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -s v -l verbose -d 'Name each file that was skipped'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand registrations" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l format -r -f -a "table\t''
json\t''
csv\t''
markdown\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -s H -l header -d 'A header that is held apart, such as the signature. Each PATH is then one body; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l key -d 'One operation key for every change, such as \'ship:{resource}\'' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l resource -d 'Only this resource, such as an order\'s id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l topic -d 'Only this topic; * stands for any text' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l registration -d 'Only this webhook' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l receiver -d 'Only what was sent here' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l source -d 'Only this shop or account' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l provider -d 'Only this provider. It is also taken to have sent any payload that has no headers' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l since -d 'Only what arrived at this time or later; 3h means three hours ago' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l until -d 'Only what arrived by the end of this time or day' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l map -d 'The column or JSON path that holds a field, such as body=raw_json; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l pattern -d 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l table -d 'The table to read, in an SQLite file where several fit; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l done-when -d 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l log-format -d 'A file with the log_format directive of an nginx log' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l tz -d 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l date-order -d 'How to read dates such as 01/02/2027' -r -f -a "dmy\t'Day first: 02/01/2027 is 2 January'
mdy\t'Month first: 01/02/2027 is 2 January'"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -s o -l output -d 'Write to this file, in the format that its extension names' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -s v -l verbose -d 'Name each file that was skipped'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand verify" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l provider -d 'Whose scheme to sign with' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l url -d 'Where it will be sent, for schemes that sign the URL' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l method -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l at -d 'The time to sign [default: now]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l topic -d 'The topic, for providers that send it in a header [default: from the file\'s name]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l source -d 'The shop or account, likewise' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l event -d 'The event id, likewise [default: a new one]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -s H -l header -d 'Another header, which may be one that is signed; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l format -d '`json` prints the whole request as a native capture' -r -f -a "table\t''
json\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -s o -l output -d 'Write to this file, in the format that its extension names' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand sign" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l try -d 'Another key to try; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l ttl -d 'Let the keys of --try expire after this long. Without --try, the usual keys; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l format -r -f -a "table\t''
json\t''
csv\t''
markdown\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l key -d 'One operation key for every change, such as \'ship:{resource}\'' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l resource -d 'Only this resource, such as an order\'s id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l topic -d 'Only this topic; * stands for any text' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l registration -d 'Only this webhook' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l receiver -d 'Only what was sent here' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l source -d 'Only this shop or account' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l provider -d 'Only this provider. It is also taken to have sent any payload that has no headers' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l since -d 'Only what arrived at this time or later; 3h means three hours ago' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l until -d 'Only what arrived by the end of this time or day' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l map -d 'The column or JSON path that holds a field, such as body=raw_json; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l pattern -d 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l table -d 'The table to read, in an SQLite file where several fit; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l done-when -d 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l log-format -d 'A file with the log_format directive of an nginx log' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l tz -d 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l date-order -d 'How to read dates such as 01/02/2027' -r -f -a "dmy\t'Day first: 02/01/2027 is 2 January'
mdy\t'Month first: 01/02/2027 is 2 January'"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -s o -l output -d 'Write to this file, in the format that its extension names' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -s v -l verbose -d 'Name each file that was skipped'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand keys" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l auth -d 'The API key, as env:NAME or file:PATH. For WooCommerce, KEY:SECRET or LOGIN:APPLICATION_PASSWORD' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l since -d 'When the outage began: a time, or how long ago, such as 3h' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l until -d 'When it ended [default: it has not]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l tz -d 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -s o -l output -d 'The file to write. It may replace only an earlier pull' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l logs -d 'Evidence of what did arrive, to name in the replay that is printed; repeatable' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l topic -d 'Write states on this topic only, even if no webhook is listed for it; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l account -d 'A connected Stripe account; repeatable [default: all, if an endpoint takes their events]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l api -d 'Another address of the API, such as that of a GitHub Enterprise Server' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l ca-cert -d 'Trust this certificate authority for the API, in place of the system\'s' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l max-wait -d 'The longest wait for a rate limit to sit out' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l format -r -f -a "table\t''
json\t''
markdown\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand pull" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l resend -d 'Release operations in these states, for one attempt each' -r -f -a "failed\t''
uncertain\t''
held\t''
accepted\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l reason -d 'Release only those that are in their state for this reason' -r -f -a "older-snapshot\t''
maybe-this-receiver\t''
not-done-yet\t''
event-list-only\t''
current-state\t''
undecided\t''
test-event\t''
no-body\t''
missing-key\t''
unverified\t''
invalid\t''
cannot-sign\t''
effect-unclear\t''
pruned\t''
overtaken\t''
lifecycle\t''
superseded\t''
folded\t''
abandoned\t''
attempt\t''
captured-answer\t''
run-died\t''
max-age\t''
effects\t''
resolved\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l same-as -d 'Another spelling of the target in the evidence, such as its address behind a proxy' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l effects -d 'A table of what was really done. Operations found in it are not sent' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l effects-as-of -d 'When the table of effects was exported: it holds all that was done until then [default: its last row]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l max-attempts -d 'How often one operation is tried in this run' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l max-wait -d 'The longest Retry-After to sit out; after a longer one the run stops' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l format -r -f -a "table\t''
json\t''
markdown\t''
csv\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l key -d 'One operation key for every change, such as \'ship:{resource}\'' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l resource -d 'Only this resource, such as an order\'s id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l topic -d 'Only this topic; * stands for any text' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l registration -d 'Only this webhook' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l receiver -d 'Only what was sent here' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l source -d 'Only this shop or account' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l provider -d 'Only this provider. It is also taken to have sent any payload that has no headers' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l since -d 'Only what arrived at this time or later; 3h means three hours ago' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l until -d 'Only what arrived by the end of this time or day' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l map -d 'The column or JSON path that holds a field, such as body=raw_json; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l pattern -d 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l table -d 'The table to read, in an SQLite file where several fit; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l done-when -d 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l log-format -d 'A file with the log_format directive of an nginx log' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l tz -d 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l date-order -d 'How to read dates such as 01/02/2027' -r -f -a "dmy\t'Day first: 02/01/2027 is 2 January'
mdy\t'Month first: 01/02/2027 is 2 January'"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l to -d 'Send each operation to this URL' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l exec -d 'Run this shell command for each operation, with the body on stdin and HOOKSLEUTH_* variables' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l exec-dir -d 'The folder in which --exec runs' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l target -d 'The target\'s name in the ledger: needed with --exec, and for a URL that changes' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l sign-with -d 'Sign with the target\'s own secret: env:NAME or file:PATH' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l retry-on -d 'Statuses after which the target has surely not done the work, so that it is tried again' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l external-id -d 'Where the answer\'s JSON has the id of what was done, such as data.id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -s H -l header -d 'A header to add, such as \'Authorization: Bearer …\', or \'NAME: env:VARIABLE\'; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l ca-cert -d 'Trust only the certificate authorities in this PEM file' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l timeout -d 'How long one attempt may take' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l concurrency -d 'How many resources are sent for at once' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l rate -d 'At most this many attempts a second' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l max-age -d 'Fail an operation whose delivery is older than this' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -s o -l output -d 'Write to this file, in the format that its extension names' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l dry-run -d 'Show the plan, and change nothing'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -s y -l yes -d 'Do not ask before sending'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l from-ledger -d 'Replay the evidence that the ledger holds'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l fresh -d 'For CI: use a throwaway ledger, ignore the answers in the evidence, and take bare payloads as fixtures'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l unpause -d 'Try at once, although the target told an earlier run to wait'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -s v -l verbose -d 'Name each file that was skipped'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l no-rules -d 'Drop the rules that the target was given last. With no rules, each change is its own operation'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l trust-unverified -d 'Also send what is unsigned or cannot be verified; never what is invalid'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l idempotent-target -d 'The target dedupes by itself, so an attempt whose result is unknown may be made again'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand replay" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand status" -l target -d 'Only this target, by name or URL' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand status" -l format -r -f -a "table\t''
json\t''
markdown\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand status" -s o -l output -d 'Write to this file, in the format that its extension names' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand status" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand status" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand status" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand status" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand status" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand status" -l all -d 'Give every group in full, although they fill more than a screen'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand status" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand status" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand status" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -f -a "list" -d 'List operations and their states'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -f -a "show" -d 'Show an order\'s or an operation\'s trail: deliveries, answers and decisions, and what to run next'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -f -a "retry" -d 'Queue what failed, for one more attempt'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -f -a "resolve" -d 'Record what you found out about an operation'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -f -a "reconcile" -d 'Settle uncertain operations by asking the system that would have done the work'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -f -a "prune" -d 'Erase old bodies and headers, and keep the keys, hashes and times that dedupe needs'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -f -a "copy" -d 'Copy the whole ledger, with its states and history, to an empty one, and retire this one'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and not __fish_seen_subcommand_from list show retry resolve reconcile prune copy help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l state -d 'Only operations in these states' -r -f -a "queued\t''
failed\t''
uncertain\t''
held\t''
withheld\t''
accepted\t''
succeeded\t''
ignored\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l reason -d 'Only those that are in their state for this reason' -r -f -a "older-snapshot\t''
maybe-this-receiver\t''
not-done-yet\t''
event-list-only\t''
current-state\t''
undecided\t''
test-event\t''
no-body\t''
missing-key\t''
unverified\t''
invalid\t''
cannot-sign\t''
effect-unclear\t''
pruned\t''
overtaken\t''
lifecycle\t''
superseded\t''
folded\t''
abandoned\t''
attempt\t''
captured-answer\t''
run-died\t''
max-age\t''
effects\t''
resolved\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l target -d 'Only this target, by name or URL' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l format -r -f -a "table\t''
json\t''
csv\t''
markdown\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l resource -d 'Only this resource, such as an order\'s id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l topic -d 'Only this topic; * stands for any text' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l registration -d 'Only this webhook' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l receiver -d 'Only what was sent here' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l source -d 'Only this shop or account' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l provider -d 'Only this provider. It is also taken to have sent any payload that has no headers' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l since -d 'Only what arrived at this time or later; 3h means three hours ago' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l until -d 'Only what arrived by the end of this time or day' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -s o -l output -d 'Write to this file, in the format that its extension names' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from show" -l target -d 'The target, where several have this id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from show" -l scope -d 'The provider, `live` or `test`, or the source, where several have this id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from show" -l format -r -f -a "table\t''
json\t''
markdown\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from show" -s o -l output -d 'Write to this file, in the format that its extension names' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from show" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from show" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from show" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from show" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from show" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from show" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from show" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from show" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from retry" -l state -d 'Retry what is in these states. Any but failed may do the work twice [default: failed]' -r -f -a "failed\t''
uncertain\t''
held\t''
accepted\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from retry" -l reason -d 'Only those that are in their state for this reason' -r -f -a "older-snapshot\t''
maybe-this-receiver\t''
not-done-yet\t''
event-list-only\t''
current-state\t''
undecided\t''
test-event\t''
no-body\t''
missing-key\t''
unverified\t''
invalid\t''
cannot-sign\t''
effect-unclear\t''
pruned\t''
overtaken\t''
lifecycle\t''
superseded\t''
folded\t''
abandoned\t''
attempt\t''
captured-answer\t''
run-died\t''
max-age\t''
effects\t''
resolved\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from retry" -l target -d 'The target, where several have this id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from retry" -l scope -d 'The provider, `live` or `test`, or the source, where several have this id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from retry" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from retry" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from retry" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from retry" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from retry" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from retry" -s y -l yes -d 'Do not ask before queuing all that are uncertain, held or accepted'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from retry" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from retry" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from retry" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from resolve" -l as -d 'done: the effect exists. absent: it does not, so it may be sent. abandoned: never send it' -r -f -a "done\t''
absent\t''
abandoned\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from resolve" -l note -d 'How you know. It is kept with your name and the time' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from resolve" -l external-id -d 'The id of what was done, such as the shipment\'s' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from resolve" -l target -d 'The target, where several have this id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from resolve" -l scope -d 'The provider, `live` or `test`, or the source, where several have this id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from resolve" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from resolve" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from resolve" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from resolve" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from resolve" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from resolve" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from resolve" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from resolve" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l exec -d 'A shell command, run for each, that prints `done [ID]` or `absent`' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l effects -d 'A table of what was really done' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l effects-as-of -d 'When the table of effects was exported: it holds all that was done until then [default: its last row]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l target -d 'The target that the answers are about, where several have uncertain operations' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l timeout -d 'How long the command may take' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l resource -d 'Only this resource, such as an order\'s id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l topic -d 'Only this topic; * stands for any text' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l registration -d 'Only this webhook' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l receiver -d 'Only what was sent here' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l source -d 'Only this shop or account' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l provider -d 'Only this provider. It is also taken to have sent any payload that has no headers' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l since -d 'Only what arrived at this time or later; 3h means three hours ago' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l until -d 'Only what arrived by the end of this time or day' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l map -d 'The column or JSON path that holds a field, such as body=raw_json; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l pattern -d 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l table -d 'The table to read, in an SQLite file where several fit; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l done-when -d 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l log-format -d 'A file with the log_format directive of an nginx log' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l tz -d 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l date-order -d 'How to read dates such as 01/02/2027' -r -f -a "dmy\t'Day first: 02/01/2027 is 2 January'
mdy\t'Month first: 01/02/2027 is 2 January'"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -s v -l verbose -d 'Name each file that was skipped'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from reconcile" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from prune" -l older-than -d 'By the time of arrival, or of import where that is not known' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from prune" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from prune" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from prune" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from prune" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from prune" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from prune" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from prune" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from prune" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from copy" -l to -d 'A SQLite file or a postgres:// URL' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from copy" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from copy" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from copy" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from copy" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from copy" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from copy" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from copy" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from copy" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from help" -f -a "list" -d 'List operations and their states'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from help" -f -a "show" -d 'Show an order\'s or an operation\'s trail: deliveries, answers and decisions, and what to run next'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from help" -f -a "retry" -d 'Queue what failed, for one more attempt'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from help" -f -a "resolve" -d 'Record what you found out about an operation'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from help" -f -a "reconcile" -d 'Settle uncertain operations by asking the system that would have done the work'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from help" -f -a "prune" -d 'Erase old bodies and headers, and keep the keys, hashes and times that dedupe needs'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from help" -f -a "copy" -d 'Copy the whole ledger, with its states and history, to an empty one, and retire this one'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand ledger; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l format -r -f -a "table\t''
json\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l resource -d 'Only this resource, such as an order\'s id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l topic -d 'Only this topic; * stands for any text' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l registration -d 'Only this webhook' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l receiver -d 'Only what was sent here' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l source -d 'Only this shop or account' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l provider -d 'Only this provider. It is also taken to have sent any payload that has no headers' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l since -d 'Only what arrived at this time or later; 3h means three hours ago' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l until -d 'Only what arrived by the end of this time or day' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l map -d 'The column or JSON path that holds a field, such as body=raw_json; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l pattern -d 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l table -d 'The table to read, in an SQLite file where several fit; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l done-when -d 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l log-format -d 'A file with the log_format directive of an nginx log' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l tz -d 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l date-order -d 'How to read dates such as 01/02/2027' -r -f -a "dmy\t'Day first: 02/01/2027 is 2 January'
mdy\t'Month first: 01/02/2027 is 2 January'"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l key -d 'One operation key for every change, such as \'ship:{resource}\'' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -s o -l output -d 'Write to this file, in the format that its extension names' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -s v -l verbose -d 'Name each file that was skipped'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand import" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l format -r -f -a "jsonl\t'Native JSON Lines, which keeps everything'
http\t'Raw HTTP, with each answer\'s status'
curl\t'curl commands in bash quoting'
har\t'An HTTP Archive'"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l key -d 'One operation key for every change, such as \'ship:{resource}\'' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l resource -d 'Only this resource, such as an order\'s id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l topic -d 'Only this topic; * stands for any text' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l registration -d 'Only this webhook' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l receiver -d 'Only what was sent here' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l source -d 'Only this shop or account' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l provider -d 'Only this provider. It is also taken to have sent any payload that has no headers' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l since -d 'Only what arrived at this time or later; 3h means three hours ago' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l until -d 'Only what arrived by the end of this time or day' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l map -d 'The column or JSON path that holds a field, such as body=raw_json; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l pattern -d 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l table -d 'The table to read, in an SQLite file where several fit; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l done-when -d 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l log-format -d 'A file with the log_format directive of an nginx log' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l tz -d 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l date-order -d 'How to read dates such as 01/02/2027' -r -f -a "dmy\t'Day first: 02/01/2027 is 2 January'
mdy\t'Month first: 01/02/2027 is 2 January'"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -s o -l output -d 'Write to this file, in the format that its extension names' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -s v -l verbose -d 'Name each file that was skipped'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand export" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l bind -d 'The address to listen on' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l provider -d 'Refuse requests from any other provider; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l max-body -d 'Answer 413 to a larger body' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l retain -d 'Erase requests that are older than this and settled, as `ledger prune` does' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l key -d 'One operation key for every change, such as \'ship:{resource}\'' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l verify-token -d 'The token that Meta\'s challenge must hold: env:NAME or file:PATH' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l reconcile -d 'A shell command that settles each uncertain operation, by printing `done [ID]` or `absent`' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l to -d 'Send each operation to this URL' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l exec -d 'Run this shell command for each operation, with the body on stdin and HOOKSLEUTH_* variables' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l exec-dir -d 'The folder in which --exec runs' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l target -d 'The target\'s name in the ledger: needed with --exec, and for a URL that changes' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l sign-with -d 'Sign with the target\'s own secret: env:NAME or file:PATH' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l retry-on -d 'Statuses after which the target has surely not done the work, so that it is tried again' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l external-id -d 'Where the answer\'s JSON has the id of what was done, such as data.id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -s H -l header -d 'A header to add, such as \'Authorization: Bearer …\', or \'NAME: env:VARIABLE\'; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l ca-cert -d 'Trust only the certificate authorities in this PEM file' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l timeout -d 'How long one attempt may take' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l concurrency -d 'How many resources are sent for at once' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l rate -d 'At most this many attempts a second' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l max-age -d 'Fail an operation whose delivery is older than this' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l at-most-once -d 'Retry nothing that the target refused or may have done, although its provider would'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l no-rules -d 'Drop the rules that the target was given last. With no rules, each change is its own operation'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l trust-unverified -d 'Also send what is unsigned or cannot be verified; never what is invalid'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l idempotent-target -d 'The target dedupes by itself, so an attempt whose result is unknown may be made again'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand listen" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l sample -d 'Use built-in payloads, of woocommerce, stripe, github, shopify, standard-webhooks or svix; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l to -d 'The receiver under test' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l sign-with -d 'The receiver\'s secret: env:NAME or file:PATH' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l probe -d 'A shell command that prints the number of effects so far' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l downstream -d 'Stand in, at this address, for the API that the receiver calls, and count the calls' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l start -d 'A shell command that runs the receiver in the foreground, so that it can be killed' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l reset -d 'A shell command to run before each scenario. The fixtures then keep their ids' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l state -d 'A shell command that prints the state of the resource in $HOOKSLEUTH_RESOURCE' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l settle -d 'The least time to wait for work after an answer. Calibration adds what it shows to be needed' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l only -d 'Run only these scenarios' -r -f -a "calibration\t''
same-request\t''
new-envelope\t''
concurrent-copies\t''
twin-events\t''
later-change\t''
late-repeat\t''
shared-delivery-id\t''
reversed-order\t''
bad-signature\t''
downstream-slow\t''
downstream-429\t''
downstream-500\t''
restart-before-repeat\t''
kill-during-work\t''
kill-before-effect\t''
kill-after-effect\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l require -d 'Fail if one of these runs on no topic; `all` is every scenario' -r -f -a "calibration\t''
same-request\t''
new-envelope\t''
concurrent-copies\t''
twin-events\t''
later-change\t''
late-repeat\t''
shared-delivery-id\t''
reversed-order\t''
bad-signature\t''
downstream-slow\t''
downstream-429\t''
downstream-500\t''
restart-before-repeat\t''
kill-during-work\t''
kill-before-effect\t''
kill-after-effect\t''
all\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l report-junit -d 'Also write the results as JUnit XML' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -s H -l header -d 'A header to add, such as \'Authorization: Bearer …\', or \'NAME: env:VARIABLE\'; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l ca-cert -d 'Trust only the certificate authorities in this PEM file' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l timeout -d 'How long one attempt may take' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l format -r -f -a "table\t''
json\t''
markdown\t''"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l key -d 'One operation key for every change, such as \'ship:{resource}\'' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l resource -d 'Only this resource, such as an order\'s id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l topic -d 'Only this topic; * stands for any text' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l registration -d 'Only this webhook' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l receiver -d 'Only what was sent here' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l source -d 'Only this shop or account' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l provider -d 'Only this provider. It is also taken to have sent any payload that has no headers' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l since -d 'Only what arrived at this time or later; 3h means three hours ago' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l until -d 'Only what arrived by the end of this time or day' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l map -d 'The column or JSON path that holds a field, such as body=raw_json; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l pattern -d 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l table -d 'The table to read, in an SQLite file where several fit; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l done-when -d 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l log-format -d 'A file with the log_format directive of an nginx log' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l tz -d 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l date-order -d 'How to read dates such as 01/02/2027' -r -f -a "dmy\t'Day first: 02/01/2027 is 2 January'
mdy\t'Month first: 01/02/2027 is 2 January'"
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -s o -l output -d 'Write to this file, in the format that its extension names' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -s y -l yes -d 'Allow a receiver beyond loopback, where the effects will be real'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -s v -l verbose -d 'Name each file that was skipped'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand drill" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand completions" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand completions" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand completions" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand completions" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand completions" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand completions" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand completions" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand completions" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand man" -l secret -d 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand man" -l param -d 'Another input of a signature scheme, such as PayPal\'s webhook_id' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand man" -l config -d 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand man" -l ledger -d 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]' -r -F
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand man" -l lock-timeout -d 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]' -r
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand man" -l json -d 'Short for --format json'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand man" -l reveal -d 'Show customer data and credentials, which are masked otherwise'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand man" -s h -l help -d 'Print help; --help has every option'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "explain" -d 'Say what repeated, what was lost, and what to do'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "fingerprint" -d 'List each delivery with its webhook, delivery, event, resource and operation identity'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "compare" -d 'Show two deliveries side by side, how they relate, and the fields that differ'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "registrations" -d 'Show who sends what where, and which webhooks duplicate each other'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "verify" -d 'Check signatures, and find the cause of each mismatch'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "sign" -d 'Print the headers that a provider would send with a body'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "keys" -d 'Try ways of deduplicating: which let repeats through, and which drop real changes'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "pull" -d 'Ask the provider what an outage missed, and keep its answer as evidence'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "replay" -d 'Apply each operation once: to the ledger alone, to a URL, or to a command'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "status" -d 'Say what needs you: what is uncertain, failed, held, queued or withheld, and what to run'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "ledger" -d 'See and settle operations'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "import" -d 'Keep evidence in the ledger, for the other commands and for SQL'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "export" -d 'Write deliveries out as fixtures, with pseudonyms in place of customer data'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "listen" -d 'Receive webhooks: verify, store, acknowledge, forward, and retry as the provider would'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "drill" -d 'Test a receiver for idempotency, with payloads or captures as its fixtures'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "man" -d 'Write a manual page for each command'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and not __fish_seen_subcommand_from explain fingerprint compare registrations verify sign keys pull replay status ledger import export listen drill completions man help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and __fish_seen_subcommand_from ledger" -f -a "list" -d 'List operations and their states'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and __fish_seen_subcommand_from ledger" -f -a "show" -d 'Show an order\'s or an operation\'s trail: deliveries, answers and decisions, and what to run next'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and __fish_seen_subcommand_from ledger" -f -a "retry" -d 'Queue what failed, for one more attempt'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and __fish_seen_subcommand_from ledger" -f -a "resolve" -d 'Record what you found out about an operation'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and __fish_seen_subcommand_from ledger" -f -a "reconcile" -d 'Settle uncertain operations by asking the system that would have done the work'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and __fish_seen_subcommand_from ledger" -f -a "prune" -d 'Erase old bodies and headers, and keep the keys, hashes and times that dedupe needs'
complete -c hooksleuth -n "__fish_hooksleuth_using_subcommand help; and __fish_seen_subcommand_from ledger" -f -a "copy" -d 'Copy the whole ledger, with its states and history, to an empty one, and retire this one'
