import django.db.models.deletion
import django.db.models.functions.comparison
import django.utils.timezone
import tenants.columns
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('runtime', '0001_initial'),
        ('tenants', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('lease_holder', tenants.columns.Id(db_collation='C', null=True)),
                ('lease_until', models.DateTimeField(null=True)),
                ('suite_version', models.PositiveIntegerField(null=True)),
                ('agent_version', models.PositiveIntegerField(null=True)),
                ('judge_model', tenants.columns.Text(null=True)),
                ('repeats', models.PositiveIntegerField(default=1)),
                ('concurrency', models.PositiveIntegerField(null=True)),
                ('purpose', tenants.columns.Id(db_collation='C', default='regular')),
                ('hidden', models.BooleanField(default=False)),
                ('retry_of', tenants.columns.Id(db_collation='C', null=True)),
                ('regrade_of', tenants.columns.Id(db_collation='C', null=True)),
                ('created_by', tenants.columns.Id(db_collation='C')),
                ('run_as_key_id', tenants.columns.Id(db_collation='C')),
                ('subject_id', tenants.columns.Text(null=True)),
                ('sealed_attributes', tenants.columns.Text(null=True)),
                ('schedule_id', tenants.columns.Id(db_collation='C', null=True)),
                ('fired_for', models.DateTimeField(null=True)),
                ('status', tenants.columns.Id(db_collation='C', default='queued')),
                ('reason', tenants.columns.Text(null=True)),
                ('started_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('expired_at', models.DateTimeField(null=True)),
                ('idle_claims', models.PositiveIntegerField(default=0)),
                ('total_steps', models.PositiveIntegerField()),
                ('completed_steps', models.PositiveIntegerField(default=0)),
                ('passed_steps', models.PositiveIntegerField(default=0)),
                ('warned_steps', models.PositiveIntegerField(default=0)),
                ('errored_steps', models.PositiveIntegerField(default=0)),
                ('undecided_steps', models.PositiveIntegerField(default=0)),
                ('check_count', models.PositiveIntegerField(default=0)),
                ('errored_checks', models.PositiveIntegerField(default=0)),
                ('score_sum', models.FloatField(default=0)),
                ('timed_steps', models.PositiveIntegerField(default=0)),
                ('latency_sum_ms', models.BigIntegerField(default=0)),
                ('cost_eur', tenants.columns.Euros(decimal_places=12, max_digits=24, null=True)),
                ('reviewed_gain', models.IntegerField(null=True)),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='runtime.agent')),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='RunPlan',
            fields=[
                ('run', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='plan', serialize=False, to='evaluations.run')),
                ('definition', tenants.columns.Document()),
                ('scenarios', tenants.columns.Document()),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Suite',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('version', models.PositiveIntegerField(null=True)),
                ('last_number', models.PositiveIntegerField(default=0)),
                ('deleted_at', models.DateTimeField(null=True)),
                ('description', tenants.columns.Text(null=True)),
                ('run_as_key_id', tenants.columns.Id(db_collation='C', null=True)),
                ('concurrency', models.PositiveIntegerField(null=True)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
                ('source', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='copies', to='evaluations.suite')),
            ],
            options={
                'verbose_name': 'evaluation',
                'abstract': False,
                'default_permissions': ('edit', 'publish'),
            },
        ),
        migrations.CreateModel(
            name='Schedule',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('cron', tenants.columns.Text()),
                ('timezone', tenants.columns.Text()),
                ('next_run_at', models.DateTimeField(db_index=True, null=True)),
                ('key_id', tenants.columns.Id(db_collation='C', null=True)),
                ('created_by', tenants.columns.Id(db_collation='C')),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
                ('suite', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='schedules', to='evaluations.suite')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='run',
            name='suite',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='evaluations.suite'),
        ),
        migrations.CreateModel(
            name='SuiteVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('status', tenants.columns.Id(db_collation='C', default='draft')),
                ('content', tenants.columns.Document()),
                ('base', models.PositiveIntegerField(null=True)),
                ('created_by', tenants.columns.Id(db_collation='C')),
                ('proposal_id', tenants.columns.Id(db_collation='C', null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('published_at', models.DateTimeField(null=True)),
                ('parent', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='evaluations.suite')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='suite',
            name='current',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='evaluations.suiteversion'),
        ),
        migrations.CreateModel(
            name='WorkingCopy',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('scenario_id', tenants.columns.Id(db_collation='C')),
                ('title', tenants.columns.Text()),
                ('form', tenants.columns.Document()),
                ('base', tenants.columns.Document(null=True)),
                ('operator', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('suite', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='working_copies', to='evaluations.suite')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Review',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('result_id', models.BigIntegerField()),
                ('position', models.PositiveIntegerField()),
                ('by_judge', tenants.columns.Id(db_collation='C')),
                ('by_operator', tenants.columns.Id(db_collation='C')),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='reviews', to='evaluations.run')),
            ],
            options={
                'default_permissions': (),
                'constraints': [models.UniqueConstraint(fields=('run', 'result_id', 'position'), name='review_once')],
            },
        ),
        migrations.CreateModel(
            name='RealCall',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('place', models.PositiveIntegerField()),
                ('repeat', models.PositiveIntegerField()),
                ('position', models.PositiveIntegerField()),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='real_calls', to='evaluations.run')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
                'constraints': [models.UniqueConstraint(fields=('run', 'place', 'repeat', 'position'), name='realcall_once')],
            },
        ),
        migrations.CreateModel(
            name='Firing',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fired_for', models.DateTimeField()),
                ('outcome', tenants.columns.Id(db_collation='C')),
                ('reason', tenants.columns.Text(null=True)),
                ('missed', models.PositiveIntegerField()),
                ('schedule', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='firings', to='evaluations.schedule')),
            ],
            options={
                'default_permissions': (),
                'constraints': [models.UniqueConstraint(fields=('schedule', 'fired_for'), name='firing_once')],
            },
        ),
        migrations.CreateModel(
            name='StepResult',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('place', models.PositiveIntegerField()),
                ('repeat', models.PositiveIntegerField()),
                ('position', models.PositiveIntegerField()),
                ('scenario_id', tenants.columns.Id(db_collation='C')),
                ('step_id', tenants.columns.Id(db_collation='C')),
                ('status', tenants.columns.Id(db_collation='C')),
                ('reason', tenants.columns.Text(null=True)),
                ('thread_id', tenants.columns.Id(db_collation='C', null=True)),
                ('response_id', tenants.columns.Id(db_collation='C', null=True)),
                ('output_text', tenants.columns.Text(null=True)),
                ('latency_ms', models.BigIntegerField(null=True)),
                ('checks', tenants.columns.Document()),
                ('state', models.GeneratedField(db_persist=True, expression=models.Case(models.When(status='errored', then=models.Value('errored')), models.When(models.Q(('status', 'failed'), models.Q(models.Func(django.db.models.functions.comparison.Cast('checks', models.JSONField()), models.Value('$[*] ? (@.required == true && @.outcome != "passed")'), function='jsonb_path_exists', output_field=models.BooleanField()), _negated=True)), then=models.Value('failed')), models.When(models.Q(models.Func(django.db.models.functions.comparison.Cast('checks', models.JSONField()), models.Value('$[*] ? ((@.review.outcome != "passed" || (!exists(@.review) && @.outcome != "passed")))'), function='jsonb_path_exists', output_field=models.BooleanField()), _negated=True), then=models.Case(models.When(models.Q(models.Func(django.db.models.functions.comparison.Cast('checks', models.JSONField()), models.Value('$[*] ? (exists(@.kind))'), function='jsonb_path_exists', output_field=models.BooleanField())), then=models.Value('passed')), default=models.Value('unchecked'))), models.When(models.Q(models.Func(django.db.models.functions.comparison.Cast('checks', models.JSONField()), models.Value('$[*] ? (@.required == true && (@.review.outcome == "failed" || (!exists(@.review) && @.outcome == "failed")))'), function='jsonb_path_exists', output_field=models.BooleanField())), then=models.Value('failed')), models.When(models.Q(models.Func(django.db.models.functions.comparison.Cast('checks', models.JSONField()), models.Value('$[*] ? (@.required == true && (@.review.outcome == "errored" || (!exists(@.review) && @.outcome == "errored")))'), function='jsonb_path_exists', output_field=models.BooleanField())), then=models.Value('errored')), default=models.Value('warnings')), output_field=tenants.columns.Id(db_collation='C'))),
                ('overruled', models.BooleanField(default=False)),
                ('exchange', tenants.columns.Document(null=True)),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='results', to='evaluations.run')),
            ],
            options={
                'ordering': ['place', 'repeat', 'position'],
                'abstract': False,
                'default_permissions': (),
                'constraints': [models.UniqueConstraint(fields=('run', 'place', 'repeat', 'position'), name='stepresult_once')],
            },
        ),
        migrations.AddIndex(
            model_name='schedule',
            index=models.Index(fields=['organisation', '-id'], name='schedule_newest'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['organisation', '-id'], name='run_newest'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['suite', '-id'], name='run_of_suite'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(condition=models.Q(('status__in', ('queued', 'running'))), fields=['id'], name='run_unfinished'),
        ),
        migrations.AddConstraint(
            model_name='suiteversion',
            constraint=models.UniqueConstraint(fields=('parent', 'number'), name='suiteversion_number'),
        ),
        migrations.AddIndex(
            model_name='suite',
            index=models.Index(fields=['organisation', '-id'], name='suite_newest'),
        ),
        migrations.AddConstraint(
            model_name='workingcopy',
            constraint=models.UniqueConstraint(fields=('suite', 'operator', 'scenario_id'), name='working_copy_once'),
        ),
    ]
