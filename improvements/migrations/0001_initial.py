import django.db.models.deletion
import django.utils.timezone
import tenants.columns
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('evaluations', '0001_initial'),
        ('runtime', '0001_initial'),
        ('tenants', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='ImprovementSettings',
            fields=[
                ('organisation', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='tenants.organisation')),
                ('chosen', tenants.columns.Document(default=dict)),
                ('next_run_at', models.DateTimeField(db_index=True, null=True)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Analysis',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('lease_holder', tenants.columns.Id(db_collation='C', null=True)),
                ('lease_until', models.DateTimeField(null=True)),
                ('trigger', tenants.columns.Id(db_collation='C')),
                ('created_by', tenants.columns.Id(db_collation='C')),
                ('status', tenants.columns.Id(db_collation='C', default='queued')),
                ('reason', tenants.columns.Text(null=True)),
                ('period_start', models.DateTimeField(null=True)),
                ('period_end', models.DateTimeField(null=True)),
                ('checks', tenants.columns.Document(default=dict)),
                ('pending', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
                ('model', tenants.columns.Text(null=True)),
                ('turns', models.PositiveBigIntegerField(null=True)),
                ('model_calls', models.PositiveIntegerField(default=0)),
                ('cost_eur', tenants.columns.Euros(decimal_places=12, max_digits=24, null=True)),
                ('started_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='AnalysisTrace',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('check_name', tenants.columns.Id(db_collation='C')),
                ('subject_ids', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
                ('system', tenants.columns.Text()),
                ('sent', tenants.columns.Text()),
                ('reply', tenants.columns.Text(null=True)),
                ('error', tenants.columns.Text(null=True)),
                ('agent', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='runtime.agent')),
                ('analysis', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='traces', to='improvements.analysis')),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Proposal',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('check_name', tenants.columns.Id(db_collation='C')),
                ('finding_key', tenants.columns.Text()),
                ('part', tenants.columns.Text(default='')),
                ('analysis_id', tenants.columns.Id(db_collation='C', null=True)),
                ('kind', tenants.columns.Id(db_collation='C')),
                ('target_kind', tenants.columns.Id(db_collation='C')),
                ('target_id', tenants.columns.Id(db_collation='C', null=True)),
                ('target_name', tenants.columns.Text()),
                ('target_version', models.PositiveIntegerField(null=True)),
                ('title', tenants.columns.Text()),
                ('summary', tenants.columns.Text()),
                ('rationale', tenants.columns.Text(null=True)),
                ('figures', tenants.columns.Document(default=dict)),
                ('impact', models.FloatField(default=0)),
                ('suggested', tenants.columns.Document(null=True)),
                ('has_placeholders', models.BooleanField(default=False)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('status', tenants.columns.Id(db_collation='C', default='open')),
                ('note', tenants.columns.Text(null=True)),
                ('decided_by', tenants.columns.Id(db_collation='C', null=True)),
                ('decided_at', models.DateTimeField(null=True)),
                ('applied_ref', tenants.columns.Document(null=True)),
                ('auto_apply_refused', tenants.columns.Id(db_collation='C', null=True)),
                ('since_published', tenants.columns.Document(null=True)),
                ('agent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='runtime.agent')),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Evidence',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('response_id', tenants.columns.Id(db_collation='C', null=True)),
                ('thread_id', tenants.columns.Id(db_collation='C', null=True)),
                ('memory_id', tenants.columns.Id(db_collation='C', null=True)),
                ('subject_id', tenants.columns.Text(null=True)),
                ('observed_at', models.DateTimeField()),
                ('proposal', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='evidence', to='improvements.proposal')),
            ],
            options={
                'ordering': ['-observed_at', '-response_id', '-memory_id'],
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Trial',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('agent_version', models.PositiveIntegerField()),
                ('tried', tenants.columns.Document()),
                ('bases', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
                ('draft_version', models.PositiveIntegerField(null=True)),
                ('repeats', models.PositiveIntegerField()),
                ('estimate_eur', tenants.columns.Euros(decimal_places=12, max_digits=24)),
                ('created_by', tenants.columns.Id(db_collation='C')),
                ('status', tenants.columns.Id(db_collation='C', default='running')),
                ('reason', tenants.columns.Text(null=True)),
                ('result', tenants.columns.Document(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('outcome', tenants.columns.Id(db_collation='C', null=True)),
                ('moved_before_apply', models.BooleanField(default=False)),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='runtime.agent')),
                ('baseline', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='evaluations.run')),
                ('candidate', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='evaluations.run')),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
                ('proposal', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='trials', to='improvements.proposal')),
                ('reproducing_baseline', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='evaluations.run')),
                ('reproducing_candidate', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='evaluations.run')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.AddIndex(
            model_name='analysis',
            index=models.Index(fields=['organisation', '-id'], name='analysis_newest'),
        ),
        migrations.AddConstraint(
            model_name='analysis',
            constraint=models.UniqueConstraint(condition=models.Q(('status__in', ('queued', 'running'))), fields=('organisation',), name='analysis_one_at_a_time'),
        ),
        migrations.AddIndex(
            model_name='analysistrace',
            index=models.Index(fields=['organisation', '-id'], name='analysis_trace_newest'),
        ),
        migrations.AddIndex(
            model_name='proposal',
            index=models.Index(fields=['organisation', '-id'], name='proposal_newest'),
        ),
        migrations.AddConstraint(
            model_name='proposal',
            constraint=models.UniqueConstraint(condition=models.Q(('status__in', ('open', 'accepted'))), fields=('organisation', 'check_name', 'agent', 'finding_key', 'part'), name='proposal_live_once', nulls_distinct=False),
        ),
        migrations.AddIndex(
            model_name='trial',
            index=models.Index(condition=models.Q(('status', 'running')), fields=['organisation'], name='trial_running'),
        ),
        migrations.AddConstraint(
            model_name='trial',
            constraint=models.UniqueConstraint(condition=models.Q(('proposal', None)), fields=('agent', 'agent_version'), name='trial_once_per_version'),
        ),
        migrations.AddConstraint(
            model_name='trial',
            constraint=models.UniqueConstraint(condition=models.Q(('status', 'running')), fields=('proposal',), name='proof_one_at_a_time'),
        ),
    ]
