import django.contrib.postgres.indexes
import django.db.models.deletion
import tenants.columns
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('runtime', '0001_initial'),
        ('tenants', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='agent',
            name='organisation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation'),
        ),
        migrations.AddField(
            model_name='agent',
            name='source',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='copies', to='runtime.agent'),
        ),
        migrations.AddField(
            model_name='agentversion',
            name='parent',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='runtime.agent'),
        ),
        migrations.AddField(
            model_name='agent',
            name='current',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='runtime.agentversion'),
        ),
        migrations.AddField(
            model_name='chatmodel',
            name='organisation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation'),
        ),
        migrations.AddField(
            model_name='connector',
            name='organisation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation'),
        ),
        migrations.AddField(
            model_name='credential',
            name='organisation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation'),
        ),
        migrations.AddField(
            model_name='memory',
            name='organisation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation'),
        ),
        migrations.AddField(
            model_name='memorystore',
            name='organisation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation'),
        ),
        migrations.AddField(
            model_name='memory',
            name='store',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='records', to='runtime.memorystore'),
        ),
        migrations.AddField(
            model_name='prompt',
            name='organisation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation'),
        ),
        migrations.AddField(
            model_name='prompt',
            name='source',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='copies', to='runtime.prompt'),
        ),
        migrations.AddField(
            model_name='promptversion',
            name='parent',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='runtime.prompt'),
        ),
        migrations.AddField(
            model_name='prompt',
            name='current',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='runtime.promptversion'),
        ),
        migrations.CreateModel(
            name='Trace',
            fields=[
                ('response', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='trace', serialize=False, to='runtime.response')),
                ('system', tenants.columns.Text(null=True)),
                ('messages', tenants.columns.Document()),
                ('details', tenants.columns.Document(default=dict)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='response',
            name='agent',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='runtime.agent'),
        ),
        migrations.AddField(
            model_name='response',
            name='organisation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation'),
        ),
        migrations.AddField(
            model_name='skill',
            name='organisation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation'),
        ),
        migrations.AddField(
            model_name='skill',
            name='source',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='copies', to='runtime.skill'),
        ),
        migrations.AddField(
            model_name='skillversion',
            name='parent',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='runtime.skill'),
        ),
        migrations.AddField(
            model_name='skill',
            name='current',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='runtime.skillversion'),
        ),
        migrations.AddField(
            model_name='thread',
            name='agent',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='runtime.agent'),
        ),
        migrations.AddField(
            model_name='thread',
            name='organisation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation'),
        ),
        migrations.AddField(
            model_name='response',
            name='thread',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='responses', to='runtime.thread'),
        ),
        migrations.AddField(
            model_name='tool',
            name='connector',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='tools', to='runtime.connector'),
        ),
        migrations.AddField(
            model_name='tool',
            name='organisation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation'),
        ),
        migrations.AddConstraint(
            model_name='agentversion',
            constraint=models.UniqueConstraint(fields=('parent', 'number'), name='agentversion_number'),
        ),
        migrations.AddIndex(
            model_name='agent',
            index=models.Index(fields=['organisation', '-id'], name='agent_newest'),
        ),
        migrations.AddConstraint(
            model_name='agent',
            constraint=models.UniqueConstraint(condition=models.Q(('deleted_at', None)), fields=('organisation', 'name'), name='agent_name'),
        ),
        migrations.AddConstraint(
            model_name='chatmodel',
            constraint=models.UniqueConstraint(fields=('organisation', 'name'), name='model_name'),
        ),
        migrations.AddConstraint(
            model_name='connector',
            constraint=models.UniqueConstraint(fields=('organisation', 'name'), name='connector_name'),
        ),
        migrations.AddConstraint(
            model_name='memorystore',
            constraint=models.UniqueConstraint(fields=('organisation', 'name'), name='memory_store_name'),
        ),
        migrations.AddIndex(
            model_name='memory',
            index=models.Index(fields=['organisation', '-id'], name='memory_newest'),
        ),
        migrations.AddIndex(
            model_name='memory',
            index=models.Index(fields=['store', 'subject_id', '-id'], name='memory_of'),
        ),
        migrations.AddConstraint(
            model_name='promptversion',
            constraint=models.UniqueConstraint(fields=('parent', 'number'), name='promptversion_number'),
        ),
        migrations.AddIndex(
            model_name='prompt',
            index=models.Index(fields=['organisation', '-id'], name='prompt_newest'),
        ),
        migrations.AddConstraint(
            model_name='prompt',
            constraint=models.UniqueConstraint(condition=models.Q(('deleted_at', None)), fields=('organisation', 'name'), name='prompt_name'),
        ),
        migrations.AddConstraint(
            model_name='skillversion',
            constraint=models.UniqueConstraint(fields=('parent', 'number'), name='skillversion_number'),
        ),
        migrations.AddIndex(
            model_name='skill',
            index=models.Index(fields=['organisation', '-id'], name='skill_newest'),
        ),
        migrations.AddConstraint(
            model_name='skill',
            constraint=models.UniqueConstraint(condition=models.Q(('deleted_at', None)), fields=('organisation', 'name'), name='skill_name'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(fields=['organisation', '-id'], name='thread_newest'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(fields=['agent', '-id'], name='thread_of_agent'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(condition=models.Q(('subject_id__isnull', False)), fields=['organisation', 'subject_id'], name='thread_of'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(condition=models.Q(('run_id__isnull', False)), fields=['run_id'], name='thread_of_run'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=django.contrib.postgres.indexes.GinIndex(fields=['tools'], name='thread_tools'),
        ),
        migrations.AddConstraint(
            model_name='thread',
            constraint=models.UniqueConstraint(condition=models.Q(('external_id__isnull', False)), fields=('agent', 'external_id'), name='thread_external'),
        ),
        migrations.AddIndex(
            model_name='response',
            index=models.Index(fields=['organisation', '-id'], name='response_newest'),
        ),
        migrations.AddIndex(
            model_name='response',
            index=models.Index(fields=['thread', 'position'], name='response_in_thread'),
        ),
        migrations.AddIndex(
            model_name='response',
            index=models.Index(condition=models.Q(('origin__in', ('live', 'import', 'otlp'))), fields=['agent', 'created_at'], name='response_traffic'),
        ),
        migrations.AddIndex(
            model_name='response',
            index=models.Index(condition=models.Q(('trace_id__isnull', False)), fields=['trace_id'], name='response_trace'),
        ),
        migrations.AddConstraint(
            model_name='tool',
            constraint=models.UniqueConstraint(fields=('organisation', 'name'), name='tool_name'),
        ),
    ]
