(** A pre-norm encoder with real LayerNorm imitates any network of equation (1):
    [encoder_imitation], and with Theorem 2 [encoder_accuracy].

    Write the network as a straight-line program, and give each instruction a layer. With ±C beside
    the slots, the encoder's output is a Lipschitz function of t = 1/C, uniformly on the cube, and
    at t = 0 it is the network's. This spends a layer on every neuron; the library is thriftier. *)

From Coq Require Import Reals List Lra Lia Psatz FunctionalExtensionality.
From Lemmaformer Require Import Model Theorems Networks Encoder Sums RealFacts Blocks Tame.
From Lemmaformer Require Import SlotPrograms BesideLarge theorem_2_uniform_error.
Open Scope R_scope.

Lemma tame_root {A : Type} P near (f : A -> R) : (forall a, 1 <= f a) -> tame P near f ->
  tame P near (fun a => / sqrt (f a)).
Proof.
  intros large (L & _ & size & slope).
  assert (root : forall a, 1 <= sqrt (f a) /\ sqrt (f a) * sqrt (f a) = f a).
  { intros a. specialize (large a). split; [rewrite <- sqrt_1; now apply sqrt_le_1_alt|].
    apply sqrt_sqrt. lra. }
  apply (tame_inverse _ _ _ 1); [lra | intros; apply root|]. apply (tame_intro _ _ _ L L).
  - intros a Ha%size%Rabs_le_iff. destruct (root a). apply Rabs_le. nra.
  - intros a b r Ha Hb Hr close. eapply Rle_trans; [|now apply (slope a b r)].
    destruct (root a) as [? Ea], (root b) as [? Eb].
    replace (f a - f b) with ((sqrt (f a) - sqrt (f b)) * (sqrt (f a) + sqrt (f b))) by lra.
    rewrite Rabs_mult, (Rabs_pos_eq (_ + _)) by lra.
    pose proof (Rabs_pos (sqrt (f a) - sqrt (f b))). nra.
Qed.

Lemma common_constant r (P : nat -> R -> Prop) : (forall i L L', L <= L' -> P i L -> P i L') ->
  (forall i, (i < r)%nat -> exists L, P i L) -> exists L, 0 < L /\ forall i, (i < r)%nat -> P i L.
Proof.
  intros weaken. induction r as [|r IH]; intros each; [exists 1; split; [lra | lia]|].
  destruct IH as (L & HL & all); [auto|]. destruct (each r (le_n _)) as [L' last].
  exists (Rmax L L'). split; [generalize (Rmax_l L L'); lra|]. intros i Hi.
  destruct (Nat.eq_dec i r) as [-> |]; [apply (weaken r L'), last; apply Rmax_r|].
  apply (weaken i L); [apply Rmax_l | apply all; lia].
Qed.

Section Imitation.
  Variables (d n : nat) (eta : R) (T : transformer).
  Hypotheses (Heta : 0 < eta) (formed : well_formed d n T).

  (** The first slots hold 1, and the network's own embedding. *)
  Let base := S (d_0 T).
  Definition first_slots (X : mat) : mat :=
    fun i j => match i with O => 1 | S k => if (k <? d_0 T)%nat then embed T X k j else 0 end.

  Lemma some_program : exists p (U : mat), forall i, (i < d)%nat ->
    forall X, exact_read n base first_slots p X (U i) = run T X i.
  Proof.
    assert (empty : forall X i j, (base <= i)%nat -> first_slots X i j = 0).
    { unfold base. intros X [|i] j Hi; [lia|]. unfold first_slots. now index_cases. }
    assert (one : (0 < base)%nat /\ forall X j, first_slots X O j = 1)
      by (split; [apply Nat.lt_0_succ | easy]).
    assert (all : rows_computable n base first_slots d (run T)).
    { apply network_computable; trivial. intros i Hi.
      apply (computable_ext _ _ _ (fun X => first_slots X (S i))).
      - intros X j. unfold first_slots. now index_cases.
      - apply computable_start; trivial. unfold base. lia. }
    destruct (read_rows n base first_slots) with (r := d) (F := run T) (p := @nil instruction)
      as (p & _ & rows); trivial.
    exists p. apply rows. now intros f.
  Qed.

  (** Bounded, and Lipschitz in t, for t in [0, 1] and X in the cube. *)
  Local Notation steady := (tame (fun a : R * mat => 0 <= fst a <= 1 /\ in_cube d n (snd a))
                                 (fun a b r => snd a = snd b /\ Rabs (fst a - fst b) <= r)).

  Lemma first_slots_steady i j : (j < n)%nat -> steady (fun a => first_slots (snd a) i j).
  Proof.
    intros Hj. unfold first_slots. destruct i as [|i]; [apply tame_const|].
    destruct (i <? d_0 T)%nat; [|apply tame_const]. unfold embed, product.
    rewrite (proj1 (proj2 formed)). apply tame_plus, tame_const. apply tame_Sum. intros k Hk.
    apply tame_mult; [apply tame_const | apply (tame_intro _ _ _ 1 0)].
    - intros a [_ cube]. specialize (cube k j Hk Hj). apply Rabs_le. lra.
    - intros a b r _ _ _ [-> _]. apply Rabs_le. lra.
  Qed.

  Lemma program_steady m p : forall i j, (j < n)%nat ->
    steady (fun a => run_program n base (damping m eta (fst a)) p (first_slots (snd a)) i j).
  Proof.
    induction p as [|op p IH]; intros i j Hj; [now apply first_slots_steady|]. cbn [run_program].
    set (Z := fun a : R * mat => run_program n base (damping m eta (fst a)) p (first_slots
      (snd a))).
    set (read := fun a => reading (filled base p) (damping m eta (fst a) (Z a)) (Z a)).
    assert (slots : forall i l, (l < n)%nat -> steady (fun a => Z a i l)) by exact IH.
    assert (time : steady (fun a => fst a)).
    { apply (tame_intro _ _ _ 1 1); [intros a [? _]; apply Rabs_le | intros a b r _ _ _ [_ ?]];
        lra. }
    assert (reads : forall u l, (l < n)%nat -> steady (fun a => read a u l)).
    { intros u l Hl. clearbody Z. unfold read, reading. apply tame_mult; [|tame_parts; auto].
      apply tame_root; [intros; now apply spread_nonneg|]. unfold spread, slot_mean.
      tame_parts; auto. }
    apply tame_plus; [now apply IH|]. apply tame_mult; [apply tame_const|].
    change (steady (fun a => result n (read a) op j)). clearbody read.
    destruct op as [u | k K Q u]; [now apply tame_max, reads|].
    (* The denominator of the softmax is at least any one of its terms. *)
    set (score := fun a l => Sum k (fun c => read a (K c) l * read a (Q c) j)).
    assert (scores : forall l, (l < n)%nat -> steady (fun a => score a l)).
    { intros l Hl. unfold score. tame_parts; auto. }
    change (steady (fun a =>
      Sum n (fun l => read a u l * (exp (score a l) * / Sum n (fun l => exp (score a l)))))).
    clearbody score. tame_parts; auto. destruct (scores j Hj) as (L & _ & size & _).
    apply (tame_inverse _ _ _ (exp (- L))); [apply exp_pos | | tame_parts; auto].
    intros a [low%exp_monotone _]%size%Rabs_le_iff. apply (Rle_trans _ _ _ low).
    apply (term_le_Sum n j (fun l => exp (score a l)) Hj). left. apply exp_pos.
  Qed.

  Variables (p : list instruction) (U : mat).
  Definition slot_count : nat := filled base p + list_max (map keys_of p).

  Definition encoder_at (t : R) : encoder :=
    let used (x : vec) k := if (k <? d_0 T)%nat then x k else 0 in
    Encoder (3 + slot_count) 1
      (fun i l => after_three 0 0 0
         (fun k => match k with O => 0 | S k' => used (fun r => W_EB T r l) k' end) i)
      (fun i j => after_three 0 (/ t) (- / t)
         (fun k => match k with O => 1 | S k' => used (fun r => B_EB T r j) k' end) i)
      (layers_of base slot_count t p) (fun i => reader (filled base p) (U i)).

  Definition output_at (i j : nat) (a : R * mat) : R :=
    Sum (filled base p) (fun k =>
      U i k * run_program n base (damping slot_count eta (fst a)) p (first_slots (snd a)) k j).

  Lemma encoder_output t X i j : 0 < t -> run_encoder d n eta
    (encoder_at t) X i j = output_at i j (t, X).
  Proof.
    intros Ht. unfold run_encoder, encoder_at.
    cbn [d_model d_feedforward W_in W_out position_table encoder_layers].
    replace (fun i j => product d _ X i j + _) with (stream t (first_slots X)).
    - rewrite layers_run_program by (trivial; apply le_n). unfold output_at.
      rewrite <- (reader_stream slot_count t _ _ _ j 0) by apply Nat.le_add_r.
      apply Sum_ext. intros. now rewrite Rminus_0_r.
    - extensionality k. extensionality l. unfold stream, first_slots, embed, product.
      rewrite (proj1 (proj2 formed)). destruct k as [|[|[|[|k]]]]; cbn [after_three].
      5: destruct (k <? d_0 T)%nat; [easy|].
      all: rewrite Sum_zero by (intros; ring); ring.
  Qed.

  Lemma output_exact i j X : output_at i j (0, X) = exact_read n base first_slots p X (U i) j.
  Proof.
    unfold output_at, exact_read, reading. rewrite Rmult_1_l. cbn [fst snd].
    replace (damping slot_count eta 0) with (fun (_ : mat) (_ : nat) => 1); [easy|].
    extensionality Z. extensionality l. unfold damping.
    now rewrite !Rmult_0_l, Rplus_0_r, sqrt_1, Rinv_1.
  Qed.

  Lemma output_drift : exists L, 0 < L /\ forall i, (i < d)%nat -> forall j, (j < n)%nat ->
    forall t X, 0 <= t <= 1 -> in_cube d n X ->
    Rabs (output_at i j (t, X) - output_at i j (0, X)) <= L * t.
  Proof.
    apply common_constant.
    { intros i L L' more H j Hj t X Ht cube. specialize (H j Hj t X Ht cube). nra. }
    intros i _. edestruct (common_constant n (fun j L => forall t X, 0 <= t <= 1 -> in_cube d n X ->
      Rabs (output_at i j (t, X) - output_at i j (0, X)) <= L * t))
        as (L & _ & all); [| |now exists L].
    { intros j L L' more H t X Ht cube. specialize (H t X Ht cube). nra. }
    intros j Hj. assert (steady (output_at i j)) as (L & _ & _ & slope).
    { apply tame_Sum. intros k _. apply tame_mult; [apply tame_const | now apply program_steady]. }
    exists L. intros t X Ht cube. apply slope; cbn [fst snd]; [easy | split; [lra | easy] | easy |].
    split; [easy | apply Rabs_le; lra].
  Qed.
End Imitation.

Theorem encoder_imitation_holds : encoder_imitation.
Proof.
  intros d n eta T Heta formed. destruct (some_program d n T formed) as (p & U & computes).
  destruct (output_drift d n eta T Heta formed p U) as (L & HL & drift).
  exists (3 + slot_count T p, 1, length p)%nat. intros eps Heps.
  assert (exists t, 0 < t <= 1 /\ L * t <= eps) as (t & Ht & small).
  { exists (Rmin 1 (eps / L)). assert (L * (eps / L) = eps) by (field; lra).
    unfold Rmin. destruct Rle_dec; nra. }
  exists (encoder_at T p U t). split; [apply f_equal, layers_count|]. intros X cube i j Hi Hj.
  rewrite encoder_output, <- (computes i Hi X), <- (output_exact n eta) by easy.
  eapply Rle_trans; [apply drift; trivial; lra | easy].
Qed.

Theorem encoder_accuracy_holds : encoder_accuracy.
Proof.
  intros d n s lambda M eta f eps Hd Hn Hlambda HM Heta smooth Heps.
  destruct (theorem_2_proved d n s lambda M Hd Hn Hlambda HM) as (c & _ & networks).
  destruct (networks (eps / 2) f) as (T & formed & near & _); [lra | easy |].
  destruct (encoder_imitation_holds d n eta T Heta formed) as [sizes encoders].
  destruct (encoders (eps / 2)) as (E & _ & close); [lra|]. exists E. intros X cube p q Hp Hq.
  generalize (near X cube p q Hp Hq) (close X cube p q Hp Hq). rewrite !Rabs_le_iff. lra.
Qed.
