(** One pass over the written weights, which gives each neuron's input as a linear form.

    A neuron that is not named is a carrier, and is taken to pass its input on. The result
    is [execution_runs]: if no carrier's input is negative, the outputs are the network's.
    All tokens share their weights, so one pass serves them all. *)

From Coq Require Import QArith Reals List Lra Lia Bool FMapPositive.
From Lemmaformer Require Import Model Written Fractions LinearForms Softmeans Expressions.
Import ListNotations.
Open Scope R_scope.

(** * Neurons, and values that solve their equations *)

(** A head has a value, and a list of queries with their keys. *)
Inductive neuron :=
  | Given (l : leaf) | Relu (f : form) | Attend (f : form) (scores : list (form * form)).

(** A number for each token and neuron. *)
Definition activity := nat -> positive -> R.

Definition score (v : activity) (scores : list (form * form)) (t k : nat) : R :=
  Sum_over scores (fun p => value (v t) (fst p) * value (v k) (snd p)).

Definition output (n : nat) (X : mat) (v : activity) (u : neuron) (t : nat) : R :=
  match u with
  | Given l => leaf_value X l t
  | Relu f => Rmax (value (v t) f) 0
  | Attend f scores => softmean n (score v scores t) (fun k => value (v k) f)
  end.

Definition circuit := list (positive * neuron).

Definition solves n X (v : activity) (c : circuit) : Prop :=
  Forall (fun e => forall t, v t (fst e) = output n X v (snd e) t) c.

Definition reads_below (m : positive) (u : neuron) : bool :=
  let below := forallb (fun e : positive * Q => Pos.ltb (fst e) m) in
  match u with
  | Given _ => true
  | Relu f => below f
  | Attend f scores => below f && forallb (fun p => below (fst p) && below (snd p)) scores
  end.

(** The numbers rise from [first], and each neuron reads only earlier ones. *)
Fixpoint in_order (first : positive) (c : circuit) : bool :=
  match c with
  | [] => true
  | (m, u) :: rest => Pos.leb first m && reads_below m u && in_order (Pos.succ m) rest
  end.

Lemma output_below n X v w m u t : (forall t i, (i < m)%positive -> v t i = w t i) ->
  reads_below m u = true -> output n X v u t = output n X w u t.
Proof.
  intros E. assert (V : forall f t, forallb (fun e : positive * Q => Pos.ltb (fst e) m) f = true ->
                                    value (v t) f = value (w t) f).
  { induction f as [|[i a] f IH]; intros s; [reflexivity|]. intros [I%Pos.ltb_lt F]%andb_prop.
    cbn [value]. now rewrite IH, E. }
  destruct u as [l|f|f scores]; cbn [reads_below output]; [reflexivity|intros F; now rewrite V|].
  intros [F S]%andb_prop. apply softmean_ext; intros k _; [|now apply V]. unfold score.
  induction scores as [|p l IH]; [reflexivity|]. cbn [forallb Sum_over] in *. split_checks.
  now rewrite IH, !V.
Qed.

Lemma solution n X c : forall first (start : activity), in_order first c = true ->
  exists v, (forall t i, (i < first)%positive -> v t i = start t i) /\ solves n X v c.
Proof.
  induction c as [|[m u] c IH]; intros first start; [exists start; split; [trivial|constructor]|].
  intros [[F%Pos.leb_le U]%andb_prop C]%andb_prop.
  destruct (IH _ (fun t i => if Pos.eqb i m then output n X start u t else start t i) C)
    as (v & E & S).
  assert (L : forall t i, (i < m)%positive -> v t i = start t i).
  { intros t i I. rewrite E by lia. destruct (Pos.eqb_spec i m); [lia|reflexivity]. }
  exists v. split; [intros; apply L; lia|]. constructor; [|exact S]. intros t. cbn [fst snd].
  rewrite E, Pos.eqb_refl by lia. symmetry. now apply output_below with m.
Qed.

(** * The pass *)

Definition read (s : list form) (row : list cell) : form :=
  fold_right (fun c => add (scale (cell_weight c) (nth (N.to_nat (cell_column c)) s []))) [] row.

Definition tabulate {A} (count : nat) (f : nat -> A) : list A := map f (seq 0 count).

Definition product_forms (count : nat) (W : table) (s : list form) : list form :=
  tabulate count (fun i => read s (nth i W [])).

Definition affine_forms (A : written_affine) (s : list form) : list form :=
  tabulate (length (written_b A)) (fun i =>
    add (read s (nth i (written_W A) [])) (constant (nth i (written_b A) 0%Q))).

Fixpoint numbered {A} (first : positive) (l : list A) : list (positive * A) :=
  match l with [] => [] | a :: rest => (first, a) :: numbered (Pos.succ first) rest end.

Definition after (first : positive) (count : nat) : positive := Nat.iter count Pos.succ first.

(** The named neurons, the carriers' inputs, what leaves, and the next free number. *)
Record pass := Pass { named_neurons : circuit; carried : list form; leaving : list form;
  next : positive }.

Definition preceded (c : circuit) (carriers : list form) (p : pass) : pass :=
  Pass (c ++ named_neurons p) (carriers ++ carried p) (leaving p) (next p).

Definition followed (p : pass) (rest : positive -> list form -> pass) : pass :=
  preceded (named_neurons p) (carried p) (rest (next p) (leaving p)).

Section Passing.
  Variable named : positive -> bool.

  Fixpoint relu_pass (first : positive) (inputs : list form) : pass :=
    match inputs with
    | [] => Pass [] [] [] first
    | f :: rest =>
        let p := relu_pass (Pos.succ first) rest in
        if named first
        then Pass ((first, Relu f) :: named_neurons p) (carried p)
          (alone first :: leaving p) (next p)
        else Pass (named_neurons p) (f :: carried p) (f :: leaving p) (next p)
    end.

  Fixpoint chain_pass (maps : list written_affine) (last : written_affine) first s : pass :=
    match maps with
    | [] => Pass [] [] (affine_forms last s) first
    | A :: later => followed (relu_pass first (affine_forms A s)) (chain_pass later last)
    end.

  Definition block_pass (B : written_block) := chain_pass (written_hidden B) (written_final B).

  Definition head_neurons (size : nat) (h : written_head) (first : positive) (s : list form) :
    circuit :=
    let scores := tabulate size (fun i =>
      (read s (nth i (written_Q h) []), read s (nth i (written_K h) []))) in
    numbered first (map (fun f => Attend f scores) (product_forms size (written_V h) s)).

  Definition names (c : circuit) : list form := map (fun e => alone (fst e)) c.

  Fixpoint attention_pass (size : nat) (l : list written_head) first (s : list form) : pass :=
    match l with
    | [] => Pass [] [] s first
    | h :: others =>
        let c := head_neurons size h first s in
        let p := attention_pass size others (after first size) s in
        Pass (c ++ named_neurons p) []
          (tabulate (length s) (fun i =>
            add (read (names c) (nth i (written_O h) [])) (nth i (leaving p) [])))
          (next p)
    end.

  Fixpoint stages_pass (l : list written_stage) first (s : list form) : pass :=
    match l with
    | [] => Pass [] [] s first
    | a :: later =>
        followed (attention_pass (written_head_size a) (written_heads a) first s) (fun first s =>
          followed (block_pass (written_next a) first s) (stages_pass later))
    end.

  (** The constant has the number 1. The features follow, then the positions, then the neurons. *)
  Definition execution (W : written_network) : pass :=
    let d := written_d_in W in let n := written_tokens W in
    let features := numbered 2 (tabulate d (fun i => Given (Own i))) in
    let places := numbered (after 2 d) (tabulate n (fun t => Given (Position t))) in
    let embedded := tabulate (written_d_0 W) (fun i =>
      add (read (names features) (nth i (written_W_EB W) []))
        (read (names places) (nth i (written_B_EB W) []))) in
    preceded ((1%positive, Given (Num 1)) :: features ++ places) []
      (followed (block_pass (written_first W) (after 2 (d + n)) embedded)
        (stages_pass (written_stages W))).

  (** * The pass follows the network *)

  Variables (n : nat) (X : mat) (v : activity).
  Hypothesis One : forall t, v t 1%positive = 1.

  (** The forms are the first [count] rows of Y, at each token. *)
  Definition shows (count : nat) (s : list form) (Y : mat) : Prop :=
    length s = count /\ forall i t, (i < count)%nat -> (t < n)%nat ->
    value (v t) (nth i s []) = Y i t.

  Definition faithful (p : pass) : Prop :=
    solves n X v (named_neurons p) /\
    Forall (fun f => forall t, (t < n)%nat -> 0 <= value (v t) f) (carried p).

  Lemma faithful_preceded c l p : faithful (preceded c l p) ->
    faithful (Pass c l [] 1) /\ faithful p.
  Proof. intros [[]%Forall_app []%Forall_app]. now repeat split. Qed.

  Lemma tabulate_length {A} count (f : nat -> A) : length (tabulate count f) = count.
  Proof. unfold tabulate. now rewrite map_length, seq_length. Qed.

  Lemma tabulate_nth {A} count (f : nat -> A) d i :
    (i < count)%nat -> nth i (tabulate count f) d = f i.
  Proof.
    intros I. rewrite (nth_indep _ d (f O)) by now rewrite tabulate_length.
    unfold tabulate. now rewrite map_nth, seq_nth.
  Qed.

  Lemma tabulate_shows count f Y :
    (forall i t, (i < count)%nat -> (t < n)%nat -> value (v t) (f i) = Y i t) ->
    shows count (tabulate count f) Y.
  Proof. intros H. split; [apply tabulate_length|]. intros i t I T. rewrite tabulate_nth; auto. Qed.

  Lemma read_value count s Y W i t : shows count s Y -> (t < n)%nat ->
    value (v t) (read s (nth i W [])) = product count (matrix_of W) Y i t.
  Proof.
    intros [L S] T. unfold product, matrix_of, read.
    induction (nth i W []) as [|c row IH]; cbn [fold_right Sum_over];
      [rewrite sum_scaled; simpl; lra|].
    set (j := N.to_nat (cell_column c)). to_reals. rewrite IH. symmetry.
    erewrite sum_ext, (sum_linear _ (Q2R (cell_weight c)) (fun l => if Nat.eqb j l then Y l t
      else 0)), sum_single.
    - f_equal. f_equal. destruct (Nat.ltb_spec j count);
        [now rewrite S|now rewrite nth_overflow by lia].
    - intros l _. cbv beta. destruct (Nat.eqb j l); ring.
  Qed.

  Lemma affine_shows count s Y A : shows count s Y ->
    shows (length (written_b A)) (affine_forms A s) (fun i t =>
      run_affine (affine_of count A) (fun k => Y k t) i).
  Proof.
    intros S. apply tabulate_shows. intros i t _ T. to_reals.
    now rewrite (read_value _ _ _ _ _ _ S T), One, Rmult_1_r.
  Qed.

  Lemma relu_shows s : forall count first Y, faithful (relu_pass first s) -> shows count s Y ->
    shows count (leaving (relu_pass first s)) (fun i t => Rmax (Y i t) 0).
  Proof.
    induction s as [|f s IH]; intros count first Y F [<- S]; [split; [reflexivity|simpl; lia]|].
    cbn [relu_pass] in *. destruct (IH (length s) (Pos.succ first) (fun i => Y (Datatypes.S i)))
      as [L Rest].
    { destruct (named first), F as [A C]; split; cbn [named_neurons carried] in *;
        eauto using Forall_inv_tail.
      exact (Forall_inv_tail A). }
    { split; [reflexivity|]. intros i t I. apply (S (Datatypes.S i)). simpl. lia. }
    destruct (named first), F as [A C]; cbn [named_neurons carried leaving length] in *;
      (split; [simpl; congruence|]); intros [|i] t I T; try (apply Rest; lia);
        rewrite <- S by assumption; cbn [nth].
    - rewrite value_alone. apply (Forall_inv A).
    - symmetry. now apply Rmax_left, (Forall_inv C).
  Qed.

  Lemma block_shows B count first s Y : faithful (block_pass B first s) -> shows count s Y ->
    shows (block_outputs B) (leaving (block_pass B first s)) (run_block (block_of count B) Y).
  Proof.
    unfold block_pass, block_of. revert count first s Y.
    induction (written_hidden B) as [|A later IH]; intros count first s Y F S;
      [now apply affine_shows|].
    apply faithful_preceded in F as [F1 F2].
    exact (IH _ _ _ _ F2 (relu_shows _ _ _ _ F1 (affine_shows _ _ _ A S))).
  Qed.

  Lemma names_shows count first (u : nat -> neuron) Y :
    solves n X v (numbered first (tabulate count u)) ->
    (forall i t, (i < count)%nat -> (t < n)%nat -> output n X v (u i) t = Y i t) ->
    shows count (names (numbered first (tabulate count u))) Y.
  Proof.
    intros S E. enough (G : forall l first, solves n X v (numbered first l) ->
      shows (length l) (names (numbered first l)) (fun i => output n X v (nth i l (Relu [])))).
    { destruct (G _ _ S) as [L V]. rewrite tabulate_length in L, V. split; [exact L|].
      intros i t I T. rewrite V, tabulate_nth; auto. }
    clear. induction l as [|a l IH]; intros first S; [split; [reflexivity|simpl; lia]|].
    destruct (IH _ (Forall_inv_tail S)) as [L V]. split; [simpl; congruence|].
    intros [|i] t I T; [|apply V; simpl in I; lia]. cbn [numbered names map nth].
    rewrite value_alone. apply (Forall_inv S).
  Qed.

  Lemma tabulated_sum {A} count (f : nat -> A) a :
    Sum_over (tabulate count f) a = Sum count (fun i => a (f i)).
  Proof.
    unfold tabulate. induction count as [|m IH]; [reflexivity|]. cbn [Sum].
    rewrite seq_S, map_app, <- IH. clear. induction (map f (seq 0 m)); simpl in *; lra.
  Qed.

  Lemma head_value size h first count s Y i t :
    solves n X v (head_neurons size h first s) -> shows count s Y -> (t < n)%nat ->
    value (v t) (read (names (head_neurons size h first s)) (nth i (written_O h) []))
    = run_head n count size (head_of h) Y i t.
  Proof.
    intros H S. apply read_value. unfold head_neurons, product_forms in *.
    unfold tabulate at 2 in H. unfold tabulate at 2. rewrite map_map in *.
    apply (names_shows _ _ _ _ H).
    clear H i t. intros i t _ T. cbn [output head_of W_V W_K W_Q].
    erewrite softmean_ext; cycle 1.
    - intros k K. unfold score. rewrite tabulated_sum. apply sum_ext. intros j _. cbn [fst snd].
      rewrite !(read_value _ _ _ _ _ _ S) by assumption. apply Rmult_comm.
    - intros k K. apply (read_value _ _ _ _ _ _ S K).
    - unfold softmean, Rdiv. rewrite Rmult_comm, <- sum_scaled. apply sum_ext. intros k _.
      unfold softmax, transpose, Rdiv, product. ring.
  Qed.

  Lemma attention_shows size l count s Y : shows count s Y -> forall first,
    solves n X v (named_neurons (attention_pass size l first s)) ->
    shows count (leaving (attention_pass size l first s))
      (run_attention n (Attention count size (map head_of l)) Y).
  Proof.
    intros S. unfold run_attention. cbn [heads rows head_size].
    induction l as [|h l IH]; intros first; cbn [attention_pass named_neurons leaving map Sum_over].
    - intros _. split; [apply S|]. intros i t I T. rewrite Rplus_0_r. now apply S.
    - intros [H [_ Rest]%IH]%Forall_app. rewrite (proj1 S). apply tabulate_shows. intros i t I T.
      rewrite value_add, Rest, (head_value _ _ _ _ _ _ _ _ H S T) by assumption. lra.
  Qed.

  Lemma stages_shows l : forall count first s Y, faithful (stages_pass l first s) ->
    shows count s Y ->
    exists rows, shows rows (leaving (stages_pass l first s)) (run_stages n (stages_of count l) Y).
  Proof.
    induction l as [|a l IH]; intros count first s Y F S; [now exists count|].
    apply faithful_preceded in F as [[F1 _] [F2 F3]%faithful_preceded].
    exact (IH _ _ _ _ F3 (block_shows _ _ _ _ _ F2 (attention_shows _ _ _ _ _ S _ F1))).
  Qed.

  Theorem execution_runs W i f t : written_tokens W = n -> faithful (execution W) -> (t < n)%nat ->
    nth_error (leaving (execution W)) i = Some f -> value (v t) f = run (transformer_of W) X i t.
  Proof.
    unfold execution, run. cbn [transformer_of tokens stages first_block]. intros -> F T E.
    apply faithful_preceded in F
      as [[[Features Places]%Forall_inv_tail%Forall_app _] [F1 F2]%faithful_preceded].
    edestruct (stages_shows (written_stages W)) as (rows & L & S);
      [exact F2|apply (block_shows _ (written_d_0 W) _ _ (embed (transformer_of W) X) F1)|].
    - apply tabulate_shows. intros j k _ K.
      rewrite value_add, (read_value _ _ X _ _ _
        (names_shows _ _ _ _ Features (fun _ _ _ _ => eq_refl)) K).
      rewrite (read_value _ _ indicator _ _ _
        (names_shows _ _ _ _ Places (fun _ _ _ _ => eq_refl)) K).
      unfold embed. f_equal. unfold product.
      rewrite (sum_ext _ _ (fun l => if Nat.eqb k l then matrix_of (written_B_EB W) j l else 0)).
      + now rewrite sum_single, (proj2 (Nat.ltb_lt _ _) K).
      + intros l _. unfold indicator. rewrite Nat.eqb_sym. destruct Nat.eqb; lra.
    - rewrite <- S; [now rewrite <- (nth_error_nth _ _ ([] : form) E)| |exact T].
      rewrite <- L. apply nth_error_Some. cbn [leaving followed preceded] in E. now rewrite E.
  Qed.
End Passing.
