import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('evaluations', '0002_initial'),
        ('tenants', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='run',
            name='organisation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation'),
        ),
        migrations.AddField(
            model_name='realcall',
            name='run',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='real_calls', to='evaluations.run'),
        ),
        migrations.AddField(
            model_name='stepresult',
            name='run',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='results', to='evaluations.run'),
        ),
        migrations.AddField(
            model_name='suite',
            name='organisation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation'),
        ),
        migrations.AddField(
            model_name='suite',
            name='source',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='copies', to='evaluations.suite'),
        ),
        migrations.AddField(
            model_name='run',
            name='suite',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='evaluations.suite'),
        ),
        migrations.AddField(
            model_name='suiteversion',
            name='parent',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='evaluations.suite'),
        ),
        migrations.AddField(
            model_name='suite',
            name='current',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='evaluations.suiteversion'),
        ),
        migrations.AddConstraint(
            model_name='realcall',
            constraint=models.UniqueConstraint(fields=('run', 'place', 'repeat', 'position'), name='realcall_once'),
        ),
        migrations.AddConstraint(
            model_name='stepresult',
            constraint=models.UniqueConstraint(fields=('run', 'place', 'repeat', 'position'), name='stepresult_once'),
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
    ]
