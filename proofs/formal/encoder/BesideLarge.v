(** An encoder runs any straight-line program, but for a factor near 1 on what it reads:
    [layers_run_program].

    A token holds 0, C and -C, and then the m slots. Beside ±C the slots hardly touch the variance,
    so LayerNorm takes the mean away and multiplies by a [damping] that tends to 1 with 1/C. A row
    of weights that adds up to 0 does not see the mean. *)

From Coq Require Import Reals List Lra Lia Psatz FunctionalExtensionality.
From Lemmaformer Require Import Model Networks Encoder Sums Blocks SlotPrograms.
Import ListNotations.
Open Scope R_scope.

Definition after_three (a b c : R) (x : vec) : vec :=
  fun i => match i with 0 => a | 1 => b | 2 => c | S (S (S k)) => x k end%nat.

Lemma Sum_three m f : Sum (3 + m) f = f 0%nat + f 1%nat + f 2%nat + Sum m (fun i => f (3 + i)%nat).
Proof. rewrite Sum_split. simpl. ring. Qed.

Lemma Sum_first a m f g : (a <= m)%nat -> (forall i, (i < a)%nat -> f i = g i) ->
  (forall i, (a <= i)%nat -> f i = 0) -> Sum m f = Sum a g.
Proof.
  intros room same zero. induction room as [|m room IH]; [now apply Sum_ext|].
  simpl. rewrite IH, zero by easy. ring.
Qed.

Section Stream.
  Variables (n base m : nat) (eta : R).
  Hypothesis Heta : 0 < eta.
  Let w := (3 + m)%nat.

  Lemma width_positive : 0 < INR w.
  Proof. apply lt_0_INR. unfold w. lia. Qed.

  Definition slot_mean (Z : mat) (j : nat) : R := Sum m (fun i => Z i j) * / INR w.

  (** What the slots and eta add to w times the variance, beyond 2 C². *)
  Definition spread (Z : mat) (j : nat) : R :=
    3 * (slot_mean Z j * slot_mean Z j)
    + Sum m (fun i => (Z i j - slot_mean Z j) * (Z i j - slot_mean Z j)) + INR w * eta.

  (** With t = 1/C. *)
  Definition damping (t : R) (Z : mat) (j : nat) : R := / sqrt (1 + t * t * spread Z j * / 2).

  Lemma spread_nonneg t Z j : 1 <= 1 + t * t * spread Z j * / 2.
  Proof.
    enough (0 <= spread Z j) by nra. unfold spread. pose proof width_positive.
    repeat apply Rplus_le_le_0_compat; [nra | apply Sum_nonneg; intros; apply Rle_0_sqr | nra].
  Qed.

  Variable t : R.
  Hypothesis Ht : 0 < t.

  Definition stream (Z : mat) : mat := fun i j => after_three 0 (/ t) (- / t) (fun k => Z k j) i.
  Definition our_norm : layer_norm := LayerNorm (fun _ => sqrt (2 / (t * t * INR w))) zeros.

  Lemma norm_of_stream Z i j :
    run_norm w eta our_norm (stream Z) i j = damping t Z j * (stream Z i j - slot_mean Z j).
  Proof.
    pose proof width_positive as Hw. pose proof (spread_nonneg t Z j) as large. unfold run_norm.
    replace (Sum w (fun k => stream Z k j) / INR w) with (slot_mean Z j).
    2: { unfold slot_mean, Rdiv. f_equal. unfold w. rewrite Sum_three. cbn. ring. }
    assert (positive : 0 < 2 / (t * t * INR w)).
    { apply Rdiv_lt_0_compat; [lra | now repeat apply Rmult_lt_0_compat]. }
    replace (_ / INR w + eta) with (2 / (t * t * INR w) * (1 + t * t * spread Z j * / 2)).
    - rewrite sqrt_mult by lra. unfold damping. cbn [gain shift our_norm]. unfold zeros. field.
      split; apply Rgt_not_eq, sqrt_lt_R0; lra.
    - change (Sum w) with (Sum (3 + m)). rewrite Sum_three. unfold spread.
      rewrite (Sum_ext m (fun i => _ ^ 2) (fun i => (Z i j - slot_mean Z j) *
        (Z i j - slot_mean Z j)))
        by (intros; cbn; ring).
      cbn [stream after_three]. field. lra.
  Qed.

  (** The weights that read the form u of the first a slots, each less the zero. *)
  Definition reader (a : nat) (u : vec) : vec :=
    after_three (- Sum a u) 0 0 (fun i => if (i <? a)%nat then u i else 0).

  Lemma reader_stream a u Z j c : (a <= m)%nat ->
    Sum w (fun i => reader a u i * (stream Z i j - c)) = Sum a (fun i => u i * Z i j).
  Proof.
    intros room. unfold w. rewrite Sum_three. cbn [reader stream after_three Nat.add].
    rewrite (Sum_first a m _ (fun i => u i * Z i j - u i * c)), Sum_minus, Sum_scale_right;
      [ring | easy | ..]; intros; index_cases; ring.
  Qed.

  Lemma reader_norm a u Z j : (a <= m)%nat ->
    Sum w (fun i => reader a u i * run_norm w eta our_norm (stream Z) i j)
    = reading a (damping t Z) Z u j.
  Proof.
    intros room. unfold reading.
    rewrite <- (reader_stream a u Z j (slot_mean Z j)), <- Sum_scale by easy.
    apply Sum_ext. intros. rewrite norm_of_stream. ring.
  Qed.

  (** The half of the layer that an instruction does not need writes 0. *)
  Definition layer_of (a : nat) (op : instruction) : encoder_layer :=
    let none := zero_matrix in
    match op with
    | Rectify u => EncoderLayer our_norm (Head none none none none) our_norm
        (Feedforward (fun _ => reader a u) zeros (fun i _ => eye (3 + a)%nat i) zeros)
    | Average k K Q u => EncoderLayer our_norm
        (Head (fun i c => eye O c * eye (3 + a)%nat i) (fun _ => reader a u)
              (fun c => if (c <? k)%nat then reader a (K c) else zeros)
              (fun c i => sqrt (INR w) * reader a (Q c) i))
        our_norm (Feedforward none zeros none zeros)
    end.

  Definition keys_of (op : instruction) : nat := match op with Average k _ _ _ => k | _ => O end.

  Lemma stream_written a Z (r : vec) i j :
    stream Z i j + eye (3 + a)%nat i * r j = stream (fun i j => Z i j + eye a i * r j) i j.
  Proof. destruct i as [|[|[|i]]]; cbn; reflexivity || ring. Qed.

  Lemma layer_runs a op Z : (a <= m)%nat -> (keys_of op <= m)%nat ->
    run_encoder_layer n w 1 eta (stream Z) (layer_of a op)
    = stream (fun i j => Z i j + eye a i * result n (reading a (damping t Z) Z) op j).
  Proof.
    intros room few. extensionality i. extensionality j. rewrite <- stream_written.
    unfold run_encoder_layer, run_feedforward, times.
    destruct op as [u | k K Q u];
      cbn [layer_of norm_1 norm_2 self_attention feed W_1 W_2 b_1 b_2 result].
    - assert (idle : forall Y i j,
        scaled_attention n w (Head zero_matrix zero_matrix zero_matrix zero_matrix) Y i j = 0).
      { intros. apply Sum_zero. intros. apply Rmult_0_l. }
      replace (fun i j => stream Z i j + _) with (stream Z)
        by (extensionality i'; extensionality j'; rewrite idle; ring).
      rewrite idle. change (Sum 1 ?f) with (0 + f O). unfold relu, product, zeros.
      rewrite reader_norm, !Rplus_0_r by easy. ring.
    - rewrite (Sum_zero 1) by (intros; apply Rmult_0_l). unfold zeros at 2. rewrite !Rplus_0_r.
      f_equal. unfold scaled_attention. cbn [W_O W_V W_K W_Q].
      set (Y := run_norm w eta our_norm (stream Z)). set (read := reading a (damping t Z) Z).
      replace (fun l j => _ / sqrt (INR w))
        with (product k (transpose (fun c => read (K c))) (fun c => read (Q c))).
      + unfold product at 1. rewrite (Sum_single w O); [| unfold w; lia |].
        * change (eye O O) with 1. rewrite Rmult_1_l. f_equal. apply Sum_ext. intros l _.
          f_equal. now apply reader_norm.
        * intros c _ other. unfold eye at 1. index_cases. ring.
      + (* The factor in the queries undoes the scaling of the scores. *)
        extensionality l. extensionality j'. pose proof (sqrt_lt_R0 _ width_positive) as root.
        unfold product, transpose, Rdiv. rewrite <- Sum_scale_right. symmetry.
        apply Sum_first; [simpl in few; unfold w; lia | |]; intros c Hc; index_cases.
        * rewrite (Sum_ext w (fun i => sqrt _ * _ * _) (fun i => sqrt (INR w) * (reader a
            (Q c) i * Y i j')))
            by (intros; ring).
          rewrite Sum_scale. unfold Y. rewrite !reader_norm by easy. fold read. field. lra.
        * rewrite Sum_zeros. ring.
  Qed.

  Fixpoint layers_of (p : list instruction) : list encoder_layer :=
    match p with [] => [] | op :: p' => layers_of p' ++ [layer_of (filled base p') op] end.

  Lemma layers_count p : length (layers_of p) = length p.
  Proof. induction p as [|op p IH]; [easy|]. simpl. rewrite app_length, IH. simpl. lia. Qed.

  Theorem layers_run_program p Z : (filled base p + list_max (map keys_of p) <= m)%nat ->
    fold_left (run_encoder_layer n w 1 eta) (layers_of p) (stream Z)
    = stream (run_program n base (damping t) p Z).
  Proof.
    induction p as [|op p IH]; intros room; [easy|].
    change (S (filled base p) + Nat.max (keys_of op) (list_max (map keys_of p)) <= m)%nat in room.
    cbn [layers_of]. rewrite fold_left_app, IH by lia. apply layer_runs; lia.
  Qed.
End Stream.
